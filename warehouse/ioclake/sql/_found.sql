-- _matches, with the indicator in place of its history. A filter on _indicators would still read all of _standings.
CREATE MACRO _found(asked, with_hosts) AS TABLE
WITH matches AS MATERIALIZED (FROM _matches(asked, with_hosts)),
matched AS (SELECT DISTINCT * FROM (SELECT unnest(history) FROM matches)),
questions AS (
    SELECT unnest([
        _question(history.kind, history.value, history.host), history.file_hash,
        CASE WHEN match = 'host' THEN host END
    ]) AS value
    FROM matches
),
their_standings AS MATERIALIZED (FROM _standings SEMI JOIN questions USING (value)),
judged AS (SELECT * EXCLUDE (canonical_url, file_hash, valid_from, private) FROM _judged('matched', 'their_standings'))
SELECT matches.* EXCLUDE (history), indicator
FROM matches
JOIN judged AS indicator ON indicator.kind = history.kind AND indicator.value = history.value
ANTI JOIN their_standings AS standing
    ON match = 'host' AND standing.value = history.host AND standing.verdict = 'benign' AND standing.endpoint <> 'url';
