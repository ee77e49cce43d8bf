-- _matches, with the indicator in place of its history. A filter on _indicators would still read all of _enrichment_state.
CREATE MACRO _found(asked, with_hosts) AS TABLE
WITH matches AS MATERIALIZED (FROM _matches(asked, with_hosts)),
questions AS (
    SELECT DISTINCT unnest([_question(kind, value, host), file_hash, CASE WHEN match = 'host' THEN host END]) AS value
    FROM matches
),
their_states AS MATERIALIZED (FROM _enrichment_state JOIN questions USING (value))
SELECT
    unnest(observable),
    match,
    grade,
    struct_pack(*COLUMNS(judged.* EXCLUDE (canonical_url, file_hash, valid_from, private, observable, match, grade)))
        AS indicator
FROM _indicator_status('matches', 'their_states') AS judged
LEFT JOIN their_states AS state
    ON match = 'host' AND state.value = judged.host AND state.verdict = 'benign' AND state.endpoint <> 'url'
WHERE state.value IS NULL;
