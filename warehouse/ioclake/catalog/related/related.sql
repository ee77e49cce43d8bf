WITH names AS MATERIALIZED (SELECT value, unnest(coalesce(hashes, [key])) AS name FROM _flagged),
listed AS (
    SELECT names.value
    FROM _indicator_summary AS summary
    JOIN names ON name = coalesce(summary.canonical_url, summary.host, summary.value)
),
unlisted AS MATERIALIZED (FROM _flagged WHERE value NOT IN (FROM listed)),
links AS (
    SELECT value, source, relation
    FROM (SELECT value, unnest(coalesce(hashes, [value])) AS target FROM unlisted)
    JOIN relations USING (target)
    UNION
    SELECT unlisted.value, summary.value, 'hosted_on'
    FROM _indicator_summary AS summary
    JOIN unlisted ON unlisted.value = summary.host
    WHERE summary.kind = 'url'
),
leads AS (
    SELECT value, list({'source': source, 'relation': relation} ORDER BY relation, source) AS led_by FROM links GROUP BY value
)
SELECT kind, value, host, verdict, malware_family, answered_at, evidence, coalesce(led_by, []) AS led_by, hashes
FROM unlisted
LEFT JOIN leads USING (value)
