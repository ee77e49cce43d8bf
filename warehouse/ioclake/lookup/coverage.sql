-- Runs of feed days with the same status, loaded or not.
SELECT feed, status, min(feed_date), max(feed_date), count(*)
FROM (
    SELECT *, feed_date - row_number() OVER (PARTITION BY feed, status ORDER BY feed_date)::INTEGER AS run
    FROM feed_days
)
GROUP BY feed, status, run
ORDER BY feed, min(feed_date)
