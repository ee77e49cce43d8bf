-- _matches, with the indicator in place of its history. A filter on _indicators would still read all of _standings.
CREATE MACRO _found(asked, with_hosts) AS TABLE
WITH matches AS MATERIALIZED (FROM _matches(asked, with_hosts)),
questions AS (
    SELECT DISTINCT unnest([_question(kind, value, host), file_hash, CASE WHEN match = 'host' THEN host END]) AS value
    FROM matches
),
their_standings AS MATERIALIZED (FROM _standings JOIN questions USING (value))
SELECT
    unnest(sighting),
    match,
    grade,
    struct_pack(*COLUMNS(judged.* EXCLUDE (canonical_url, file_hash, valid_from, private, sighting, match, grade)))
        AS indicator
FROM _judged('matches', 'their_standings') AS judged
LEFT JOIN their_standings AS standing
    ON match = 'host' AND standing.value = judged.host AND standing.verdict = 'benign' AND standing.endpoint <> 'url'
WHERE standing.value IS NULL;
