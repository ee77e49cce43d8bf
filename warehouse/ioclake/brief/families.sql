SELECT family AS label, count(*) AS count
FROM _indicators
WHERE active AND family IS NOT NULL AND coalesce(file_hash, value) = value
GROUP BY family
ORDER BY count DESC, family
LIMIT 8
