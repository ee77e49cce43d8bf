-- For each slice, a digest of its suppressed rows, and of its ranges that are withheld for a suppressed address.
WITH concerned AS (
    SELECT sort_key, first_seen, kind, value, reason
    FROM _indicator_summary
    SEMI JOIN (SELECT unnest(_sort_keys(key)) AS sort_key FROM _suppressed) USING (sort_key)
    JOIN _suppressed ON key = coalesce(canonical_url, host, value)
    UNION ALL
    SELECT sort_key, first_seen, kind, value, NULL
    FROM _indicator_summary
    WHERE sort_key = '/' AND value IN (FROM _ranges_over_suppressed)
)
SELECT band_of(sort_key), era_of(first_seen), sum(hash(kind, value, reason)) FROM concerned GROUP BY ALL
