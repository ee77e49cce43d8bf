-- The first of the newest days that hold this many indicators. No row if that takes every day.
WITH days AS (
    SELECT last_seen, sum(count(*)) OVER (ORDER BY last_seen DESC) AS total FROM _indicator_summary GROUP BY last_seen
)
SELECT last_seen
FROM days
WHERE total >= $1 AND total < (SELECT max(total) FROM days)
ORDER BY last_seen DESC
LIMIT 1
