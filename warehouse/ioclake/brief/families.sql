-- A file counts once, whatever its hashes.
SELECT family AS label, count(DISTINCT coalesce(file_id, value)) AS count
FROM _indicators
WHERE active AND family IS NOT NULL
GROUP BY family
HAVING bool_or(_may_leave('brief', tlp))
ORDER BY count DESC, family
LIMIT 8
