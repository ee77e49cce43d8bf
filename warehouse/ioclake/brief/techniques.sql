WITH listed AS (
    SELECT sha256
    FROM (SELECT sha256, unnest([sha256, sha1, md5]) AS hash FROM file_reports)
    WHERE hash IN (SELECT subject FROM answered)
)
SELECT concat_ws(' ', technique_id, max(technique)) AS label, count(*) AS count
FROM file_techniques
WHERE sha256 IN (FROM listed)
GROUP BY technique_id
ORDER BY count DESC, technique_id
LIMIT 8
