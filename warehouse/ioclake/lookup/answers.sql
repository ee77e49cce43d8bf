WITH best AS MATERIALIZED (
    SELECT mention, observed, match, grade, indicator
    FROM observables
    JOIN _found('observables', true) AS found
        ON observables.hash IS NOT DISTINCT FROM found.hash AND observables.host IS NOT DISTINCT FROM found.host
        AND observables.url IS NOT DISTINCT FROM found.url AND observables.is_host = found.is_host
    QUALIFY reading = arg_min(reading, (grade, reading)) OVER (PARTITION BY mention)
        AND _is_best(grade, min(grade) OVER (PARTITION BY mention), found.is_host, indicator.kind)
),
-- Reports name a file by its SHA-256, whichever hash was listed.
names AS MATERIALIZED (
    SELECT indicator.value AS value, _question(indicator.kind, indicator.value, indicator.host) AS name FROM best
    UNION
    SELECT hash, alias FROM _aliases WHERE hash IN (SELECT indicator.value FROM best) AND strlen(alias) = 64
),
links AS (
    SELECT value, list(DISTINCT link ORDER BY link) AS relations
    FROM (
        SELECT unnest([source, target]) AS name, {'source': source, 'relation': relation, 'target': target} AS link
        FROM relations
    )
    JOIN names USING (name)
    GROUP BY value
)
SELECT
    mention, observed AS query,
    kind, value, host, first_seen, last_seen, days_listed, revoked, expires_on, active, enrichment, verdict,
    malware_family, answered_at, conditional, suppressed, suppression_reason, match, coalesce(relations, []) AS relations,
    family, family_source, labels, confidence, tlp
FROM (SELECT *, unnest(indicator) FROM best)
LEFT JOIN links USING (value)
ORDER BY mention, grade, active DESC, last_seen DESC, value
