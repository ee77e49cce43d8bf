-- What other reports say of a file that has none of its own.
FROM (
    SELECT
        file.sha256, file.sha1, file.md5, file.ssdeep, fetched_at,
        file.name AS file_name, file.filepath AS path, file.type AS file_type, file.size AS file_size
    FROM (SELECT unnest(dropped) AS file, fetched_at FROM file_reports)
    UNION ALL BY NAME
    SELECT sandbox_sha256 AS sha256, sandbox_file_name AS file_name, sandbox_file_type AS file_type, fetched_at
    FROM url_reports
)
WHERE list_has_any([sha256, sha1, md5], getvariable('names'))
ORDER BY fetched_at DESC
LIMIT 1
