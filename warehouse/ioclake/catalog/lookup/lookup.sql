CREATE MACRO lookup(query) AS TABLE
WITH spelled AS (FROM _canonicalize(query)),
best AS (FROM _matches('spelled', true) QUALIFY _is_best(grade, min(grade) OVER (), observable.is_host, kind))
SELECT
    kind, value, host, first_seen, last_seen, days_listed, revoked, expires_on, active, enrichment, verdict,
    malware_family, answered_at, conditional, suppressed, suppression_reason, match,
    family, family_source, labels, confidence, tlp, pap, statements, feeds, file_id, inactive_reason
FROM _described('best')
ORDER BY grade, active DESC, last_seen DESC, value;
