-- `stream` is the logs as prefilter.py prepares them. It can be read only once.
SET VARIABLE shortest = (SELECT least(min(strlen(token)), 32) FROM landmarks WHERE token <> '' AND '.' NOT IN token AND ':' NOT IN token);

-- Below, the right side of each join is the one to hold in memory. The planner cannot tell how many tokens will come.
SET disabled_optimizers = 'join_order,build_side_probe_side';

-- An odd record has only the token `?.`, which no other can have.
CREATE TABLE seen AS
SELECT batch, line, record, token, tokens
FROM (SELECT *, unnest(string_split(CASE WHEN odd THEN '?.' ELSE tokens END, ' ')) AS token FROM stream)
WHERE (contains(token, '.') OR strlen(token) >= getvariable('shortest')) AND (
    hash(token) IN (SELECT hash(token) FROM landmarks UNION ALL SELECT hash('?.'))
    OR CASE WHEN _is_name(token) THEN _tail(token) END IN (SELECT _tail(token) FROM domains)
    OR CASE WHEN strlen(token) >= 32 THEN regexp_matches(token, '[0-9a-f]{32}') ELSE false END
);

CREATE TABLE met AS FROM landmarks SEMI JOIN seen USING (token);

CREATE TABLE kept AS
WITH under AS (
    SELECT name
    FROM (SELECT name, unnest(_parents(name)) AS token FROM (SELECT DISTINCT token AS name FROM seen))
    SEMI JOIN domains USING (token)
),
-- Most lines on a shared host are of no interest. To match a URL, a record must also hold every word of its path.
witnesses AS MATERIALIZED (
    SELECT DISTINCT token, _longest(regexp_extract_all(
        lower(regexp_replace(regexp_extract(canonical_url, '^(?:[^/]*://)?[^/]*([^?]*)', 1), '%..', ' ', 'g')),
        '[a-z0-9]+'
    )) AS word
    FROM _sought
    JOIN met USING (host)
    WHERE NOT decisive
),
words AS (
    SELECT batch, line, token, unnest(tokens.replace('.', ' ').replace('-', ' ').replace('_', ' ').split(' ')) AS word
    FROM seen
    SEMI JOIN witnesses USING (token)
),
hashes AS MATERIALIZED (
    SELECT batch, line, unnest(regexp_extract_all(token, '[0-9a-f]{32,}')) AS value FROM seen WHERE strlen(token) >= 32
),
known_hashes AS (
    SELECT value FROM _sought SEMI JOIN hashes USING (value) WHERE host IS NULL AND EXISTS (FROM hashes)
    UNION ALL
    SELECT key FROM _report_index WHERE hashes IS NOT NULL
)
SELECT batch, line FROM seen
WHERE token IN (
    SELECT '?.' UNION FROM under UNION SELECT token FROM met WHERE decisive
    UNION SELECT token FROM witnesses WHERE word IS NULL
)
UNION
SELECT batch, line FROM (FROM words WHERE word <> '') SEMI JOIN witnesses USING (token, word)
UNION
SELECT batch, line FROM hashes SEMI JOIN known_hashes USING (value);

-- These can match only by host.
CREATE TABLE near AS
SELECT DISTINCT batch, line
FROM seen
SEMI JOIN (
    FROM met ANTI JOIN (SELECT value AS host FROM _enrichment_state WHERE verdict = 'benign') USING (host)
) USING (token)
ANTI JOIN kept USING (batch, line);

RESET disabled_optimizers;
