WITH found AS (
    SELECT DISTINCT ON (coalesce(file_id, value)) kind, value, family, tlp, first_seen, days_listed, true AS shown
    FROM _indicators
    WHERE active AND verdict = 'malicious' AND _may_leave('brief', tlp)
    ORDER BY first_seen, value <> file_id, value
)
FROM found
-- Each kind gets its turn.
QUALIFY row_number() OVER (PARTITION BY _endpoint(kind) ORDER BY first_seen DESC, value) <= 4
ORDER BY first_seen DESC, kind, value
