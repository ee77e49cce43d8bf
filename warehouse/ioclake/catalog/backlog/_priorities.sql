WITH marked AS MATERIALIZED (
    SELECT DISTINCT kind, value, 2 AS priority, 'sighting' AS priority_reason FROM _sightings
    UNION ALL
    SELECT kind, value, 3, 'watch ' || watch FROM watched
    UNION ALL
    SELECT kind, value, 3, 'relisted' FROM _relisted_benign
),
summed AS (FROM _indicator_summary SEMI JOIN marked USING (value)),
chosen AS MATERIALIZED (
    SELECT kind, value, host, file_hash, priority, priority_reason
    FROM _indicator_status('summed', '_enrichment_state')
    JOIN marked USING (kind, value)
    -- A false positive is in the logs every day.
    WHERE NOT revoked AND _may_ask(tlp, pap, downloaded) AND NOT (suppressed AND priority = 2)
),
questions AS (
    SELECT unnest([_question(kind, value, host), file_hash]) AS value, priority, false AS follows, priority_reason
    FROM chosen
    UNION ALL
    -- The host of a possible visit is no indicator itself.
    SELECT DISTINCT value, 2, false, 'sighting' FROM _sightings WHERE match = 'host' AND kind <> 'url'
    UNION ALL
    SELECT host, priority, true, priority_reason FROM chosen WHERE kind = 'url'
    UNION ALL
    SELECT target, priority, true, priority_reason
    FROM chosen
    JOIN _reported_files ON hash = chosen.value
    JOIN relations ON source = name AND relation = 'contacted'
)
SELECT value, priority, follows, priority_reason
FROM questions
WHERE value IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY value ORDER BY priority, follows, priority_reason) = 1
