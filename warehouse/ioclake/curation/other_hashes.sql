WITH same AS (
    SELECT unnest([sha256, sha1, md5]) AS hash FROM file_reports WHERE $1 IN (sha256, sha1, md5)
    UNION
    SELECT coalesce(file_hash, value) FROM _indicator_summary WHERE value = $1
)
SELECT value
FROM _indicator_summary
WHERE host IS NULL AND value <> $1 AND (value IN (FROM same) OR file_hash IN (FROM same))
ORDER BY length(value) DESC
