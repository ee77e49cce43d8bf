SELECT family AS label, count(*) AS count
FROM _indicators
WHERE active AND family IS NOT NULL AND coalesce(file_hash, value) = value
GROUP BY family
HAVING bool_or(_may_leave('brief', tlp))
ORDER BY count DESC, family
LIMIT 8
