FROM indicators
SEMI JOIN (SELECT kind, value FROM _export_eligibility WHERE reason IS NULL) USING (kind, value)
