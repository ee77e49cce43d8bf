-- Shares, not counts: the newest indicators are asked about first, so every family's count would rise.
WITH weeks AS (
    SELECT
        family,
        count(*) FILTER (first_seen > getvariable('last_day') - 7) AS recent,
        count(*) FILTER (first_seen <= getvariable('last_day') - 7) AS earlier
    FROM answered
    WHERE family IS NOT NULL AND first_seen > getvariable('last_day') - 14
    GROUP BY family
)
SELECT *, sum(recent) OVER () AS all_recent, sum(earlier) OVER () AS all_earlier
FROM weeks
QUALIFY recent > 1 AND recent * greatest(all_earlier, 1) > earlier * all_recent
ORDER BY recent / all_recent - earlier / greatest(all_earlier, 1) DESC, family
LIMIT 8
