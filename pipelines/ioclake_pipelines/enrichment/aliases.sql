WITH files AS (SELECT DISTINCT [sha256, sha1, md5, asked_as] AS hashes FROM file_report_history)
SELECT DISTINCT hash, alias
FROM (SELECT hash, unnest(hashes) AS alias FROM (SELECT hashes, unnest(hashes) AS hash FROM files))
WHERE hash <> alias
ORDER BY hash, alias
