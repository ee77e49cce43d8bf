WITH calendar AS (
    SELECT feed, _today() - age::INTEGER AS feed_date
    FROM (SELECT unnest(_feeds()) AS feed),
        -- The whole window at least: a clock that was ahead gave the warehouse too late a first day.
        (SELECT unnest(generate_series(1, greatest(_today() - _first_day(), _window_days()))) AS age)
)
SELECT
    feed,
    feed_date,
    CASE
        WHEN NOT coalesce(kept, false) AND feed_date + _window_days() < _today() THEN 'lost'
        ELSE coalesce(status, 'missing')
    END AS status,
    _tried_days.listings,
    _tried_days.rejects,
    feed_date + _window_days() AS retrievable_until,
    objects,
    source,
    note,
    doubt
FROM calendar
FULL JOIN (FROM _tried_days WHERE list_contains(_feeds(), feed)) AS _tried_days USING (feed, feed_date)
WHERE _tried_days.status = 'loaded' OR feed NOT IN (FROM _feeds_off)
