SELECT kind, value, reason, first_seen, last_seen, expires_on, verdict, suppression_reason
FROM _screened
WHERE reason IS NOT NULL
