SELECT
    kind, value, host, first_seen, last_seen, days_listed, revoked, expires_on, active, enrichment, verdict,
    malware_family, answered_at, conditional, suppressed, suppression_reason, shared_family AS family,
    CASE WHEN shared_family IS NOT NULL THEN family_source END AS family_source, labels, confidence, tlp, pap,
    statements, shared_feeds AS feeds, file_id, inactive_reason
FROM _export_eligibility
WHERE reason IS NULL
