SELECT family AS label, count(*) AS count
FROM answered
WHERE family IS NOT NULL
GROUP BY family
ORDER BY count DESC, family
LIMIT 8
