-- A digest of the suppressed rows of each slice.
SELECT era_of(first_seen), band_of(sort_key), sum(hash(kind, value, reason))
FROM _indicator_summary
SEMI JOIN (SELECT unnest(_sort_keys(key)) AS sort_key FROM _suppressed) USING (sort_key)
JOIN _suppressed ON key = coalesce(canonical_url, host, value)
GROUP BY ALL
