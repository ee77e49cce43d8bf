-- The indicators, and the malicious values of `related` in the same shape. These have no first_seen or last_seen.
CREATE TABLE malicious AS
WITH found AS MATERIALIZED (
    SELECT related.*, key, canonical_url
    FROM related
    JOIN _flagged USING (kind, value)
    WHERE related.verdict = 'malicious'
)
SELECT
    kind,
    value,
    host,
    canonical_url,
    0 AS days_listed,
    false AS revoked,
    false AS conditional,
    answered_at AS valid_from,
    _utc_day(_expires_at(kind, NULL, _utc_day(answered_at))) AS expires_on,
    _suppressed.key IS NOT NULL AS suppressed,
    _suppressed.reason AS suppression_reason,
    _today() < expires_on AND NOT suppressed AS active,
    'answered' AS enrichment,
    verdict,
    malware_family,
    answered_at,
    malware_family AS family,
    malware_family AS shared_family,
    deleted IS NOT TRUE AS exportable,
    CASE WHEN malware_family IS NOT NULL THEN 'service' END AS family_source,
    tlp,
    coalesce(_is_private(host), kind = 'url') AS private
FROM found
LEFT JOIN _related_markings USING (value)
LEFT JOIN _suppressed USING (key);

CREATE VIEW with_related WITH (DEFER_BINDING) AS
WITH together AS (FROM _indicators UNION ALL BY NAME FROM malicious)
FROM _with_withholding('together');
