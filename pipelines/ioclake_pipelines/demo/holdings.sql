SELECT
    kind,
    count(*) AS indicators,
    count(*) FILTER (active) AS active,
    count(*) FILTER (enrichment = 'answered') AS answered,
    min(first_seen) AS first_seen,
    max(last_seen) AS last_seen
FROM indicators
GROUP BY kind
ORDER BY indicators DESC
