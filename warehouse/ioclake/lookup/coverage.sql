-- Runs of feed days in the same state: a status, doubted, or off.
-- feed_days lacks the days between an old import and the warehouse's first day.
WITH days AS (
    SELECT unnest(generate_series(min(feed_date), max(feed_date), INTERVAL 1 DAY))::DATE AS feed_date FROM feed_days
),
states AS (
    SELECT
        feed,
        feed_date,
        CASE
            WHEN doubt IS NOT NULL THEN 'doubted'
            ELSE coalesce(status, CASE WHEN feed IN (FROM _feeds_off) THEN 'off' ELSE 'missing' END)
        END AS state
    FROM (FROM days, (SELECT unnest(_feeds()) AS feed))
    LEFT JOIN feed_days USING (feed, feed_date)
)
SELECT feed, state, min(feed_date), max(feed_date), count(*)
FROM (SELECT *, feed_date - row_number() OVER (PARTITION BY feed, state ORDER BY feed_date)::INTEGER AS run FROM states)
GROUP BY feed, state, run
ORDER BY feed, min(feed_date)
