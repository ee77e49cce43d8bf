SELECT
    sha256,
    malware_family,
    signature.technique_id AS technique_id,
    max(signature.technique) AS technique,
    max(signature.tactics) AS tactics,
    max(signature.severity) AS severity,
    list_sort(list_distinct(list(signature.description))) AS descriptions
FROM (SELECT answer_id, sha256, malware_family, unnest(signatures) AS signature FROM file_reports)
WHERE signature.technique_id IS NOT NULL
GROUP BY answer_id, sha256, malware_family, signature.technique_id
