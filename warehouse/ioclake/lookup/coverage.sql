-- Runs of feed days in the same state: a status, or doubted.
SELECT feed, state, min(feed_date), max(feed_date), count(*)
FROM (
    SELECT *, feed_date - row_number() OVER (PARTITION BY feed, state ORDER BY feed_date)::INTEGER AS run
    FROM (SELECT feed, feed_date, CASE WHEN doubt IS NULL THEN status ELSE 'doubted' END AS state FROM feed_days)
)
GROUP BY feed, state, run
ORDER BY feed, min(feed_date)
