-- Takes the condition of what a zone can carry.
WITH blocked AS MATERIALIZED (SELECT DISTINCT wire_value FROM chosen WHERE exported),
wildcards AS (SELECT wire_value[3:] AS parent FROM blocked WHERE wire_value LIKE '*.%'),
-- A listed wildcard would block the suppressed names under it too.
allowed AS (
    SELECT unnest(CASE WHEN scope = 'wildcard' THEN [key[3:], key] ELSE [key] END) AS wire_value
    -- With no wildcard the limit is 0, which spares reading a long allowlist.
    FROM (FROM suppressions LIMIT (SELECT CASE WHEN count(*) = 0 THEN 0 END FROM wildcards))
    WHERE kind = 'domain'
),
excepted AS (
    SELECT DISTINCT wire_value
    FROM (SELECT wire_value, unnest(_domains_of(wire_value)[2:]) AS parent FROM allowed)
    JOIN wildcards USING (parent)
    WHERE {carried}
)
SELECT wire_value, '.' FROM blocked
UNION ALL
SELECT wire_value, 'rpz-passthru.' FROM excepted WHERE wire_value NOT IN (FROM blocked)
