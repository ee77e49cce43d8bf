-- A file counts once, whatever its hashes, as in the brief.
SELECT
    family,
    count(DISTINCT coalesce(file_id, value)) AS active,
    count(DISTINCT coalesce(file_id, value)) FILTER (first_seen >= current_date - 7) AS new_this_week
FROM indicators
WHERE indicators.active AND family IS NOT NULL
GROUP BY family
ORDER BY 2 DESC, family
LIMIT 5
