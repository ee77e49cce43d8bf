WITH calendar AS (
    SELECT feed, _first_day() + number::INTEGER AS feed_date
    FROM (SELECT unnest(_feeds()) AS feed), (SELECT unnest(range(_today() - _first_day())) AS number)
)
SELECT
    feed,
    feed_date,
    CASE
        WHEN NOT coalesce(kept, false) AND feed_date + _window_days() < _today() THEN 'lost'
        ELSE coalesce(status, 'missing')
    END AS status,
    listings,
    rejects,
    feed_date + _window_days() AS retrievable_until,
    objects,
    source,
    note,
    doubt
FROM calendar
FULL JOIN _tried_days USING (feed, feed_date)
