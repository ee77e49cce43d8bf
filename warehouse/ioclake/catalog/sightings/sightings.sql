SELECT
    file, line, observed, kind, value, match, first_seen, last_seen, coalesce(active, false) AS active, verdict,
    malware_family, time, client, event, found_at, NULL::VARCHAR AS inactive_reason, NULL::VARCHAR AS family,
    NULL::VARCHAR AS family_source, NULL::VARCHAR[] AS labels, NULL::INTEGER AS confidence, NULL::VARCHAR AS tlp
FROM _sightings
LEFT JOIN _indicators USING (kind, value)
