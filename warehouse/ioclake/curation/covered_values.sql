-- The listed values that the table `asked` covers, and whether each is suppressed now.
SELECT kind, value, key, key IN (SELECT key FROM _suppressed) AS suppressed
FROM (SELECT kind, value, coalesce(canonical_url, host, value) AS key FROM _indicator_summary)
WHERE key IN (SELECT key FROM _covered_by('asked'))
