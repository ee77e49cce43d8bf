SELECT kind, value, reason, first_seen, last_seen, expires_on, verdict, suppression_reason
FROM _export_eligibility
WHERE reason IS NOT NULL
