SELECT kind, value, family, tlp, first_seen, days_listed, true AS shown
FROM _indicators
WHERE active AND verdict = 'malicious' AND coalesce(file_hash, value) = value AND _may_leave('brief', tlp)
-- Each kind gets its turn.
QUALIFY row_number() OVER (PARTITION BY _endpoint(kind) ORDER BY first_seen DESC, value) <= 4
ORDER BY first_seen DESC, kind, value
