WITH listed AS (
    -- Counting hashes takes a fraction of the memory that the values would.
    SELECT feed_date AS day, count(DISTINCT hash(kind, value)) AS listed
    FROM listings
    WHERE feed_date > getvariable('last_day') - _window_days()
    GROUP BY day
)
SELECT day, coalesce(unseen, 0) AS new, listed
FROM listed
LEFT JOIN (SELECT first_seen AS day, count(*) AS unseen FROM _indicator_summary GROUP BY day) USING (day)
ORDER BY day
