SELECT
    kind,
    value,
    host,
    first_seen::VARCHAR AS first_seen,
    last_seen::VARCHAR AS last_seen,
    days_listed::VARCHAR AS days_listed,
    expires_on::VARCHAR AS expires_on,
    enrichment,
    verdict,
    malware_family,
    family,
    family_source,
    array_to_string(labels, ', ') AS labels,
    confidence::VARCHAR AS confidence,
    tlp
FROM chosen
WHERE exported
ORDER BY kind, value
