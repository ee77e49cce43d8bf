SELECT concat_ws(' ', technique_id, max(technique)) AS label, count(*) AS count
FROM file_techniques
WHERE sha256 IN (SELECT file_id FROM _indicators WHERE enrichment = 'answered' AND NOT revoked AND NOT suppressed)
GROUP BY technique_id
ORDER BY count DESC, technique_id
LIMIT 8
