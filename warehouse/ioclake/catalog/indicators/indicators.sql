SELECT
    kind, value, host, first_seen, last_seen, days_listed, revoked, expires_on, active, enrichment, verdict,
    malware_family, answered_at, conditional, suppressed, suppression_reason, family, family_source, labels, confidence,
    tlp, pap, statements, feeds, file_id, inactive_reason
FROM _indicators
