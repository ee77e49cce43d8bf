-- The listed values that the table `asked` covers, and whether each is suppressed now.
WITH keys AS MATERIALIZED (SELECT key FROM _covered_by('asked'))
SELECT kind, value, key, key IN (SELECT key FROM _suppressed) AS suppressed
FROM (
    SELECT kind, value, coalesce(canonical_url, host, value) AS key
    FROM _indicator_summary
    SEMI JOIN (SELECT unnest(_sort_keys(key)) AS sort_key FROM keys) USING (sort_key)
)
WHERE key IN (FROM keys)
