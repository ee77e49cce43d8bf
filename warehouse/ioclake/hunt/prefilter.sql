-- `stream` is the logs as prefilter.py prepares them. It can be read only once.
CREATE MACRO _longest(words) AS list_max([(strlen(word), word) FOR word IN words])[2];

CREATE TABLE landmarks AS
WITH hosts AS (SELECT host, bool_or(kind <> 'url') AS listed FROM _indicator_summary WHERE host IS NOT NULL GROUP BY host)
SELECT
    -- Of a host such as `a%23b.example`, a record shows `b.example`.
    CASE
        WHEN regexp_full_match(host, '[\w.-]+') THEN host
        ELSE _longest(regexp_extract_all(regexp_replace(host, '%..', ' ', 'g'), '[\w.-]+'))
    END AS token,
    host,
    listed OR getvariable('with_hosts') AS decisive
FROM hosts
WHERE NOT contains(host, ':')
UNION ALL
-- An address can be written as one number.
SELECT list_reduce(string_split(host, '.')::BIGINT[], lambda a, b: a * 256 + b)::VARCHAR, host, true
FROM hosts
WHERE regexp_full_match(host, '(\d{1,3}\.){3}\d{1,3}')
UNION ALL
SELECT _longest(regexp_extract_all(lower(value), '[\w.-]+')), NULL, true
FROM _indicator_summary
WHERE kind = 'url' AND host IS NULL;

SET VARIABLE shortest = (SELECT least(min(strlen(token)), 32) FROM landmarks WHERE token <> '' AND '.' NOT IN token);

-- Below, the right side of each join is the one to hold in memory. The planner cannot tell how many tokens will come.
SET disabled_optimizers = 'join_order,build_side_probe_side';

-- An odd record has only the token `?.`, which no other can have.
CREATE TABLE seen AS
SELECT batch, line, record, token, tokens
FROM (SELECT *, unnest(string_split(CASE WHEN odd THEN '?.' ELSE tokens END, ' ')) AS token FROM stream)
WHERE (contains(token, '.') OR strlen(token) >= getvariable('shortest')) AND (
    hash(token) IN (SELECT hash(token) FROM landmarks UNION ALL SELECT hash('?.'))
    OR CASE WHEN strlen(token) >= 32 THEN regexp_matches(token, '[0-9a-f]{32}') ELSE false END
);

CREATE TABLE kept AS
WITH met AS MATERIALIZED (FROM landmarks SEMI JOIN seen USING (token)),
-- Most lines on a shared host are of no interest. To match a URL, a record must also hold every word of its path.
witnesses AS MATERIALIZED (
    SELECT DISTINCT token, _longest(regexp_extract_all(
        lower(regexp_replace(regexp_extract(canonical_url, '^(?:[^/]*://)?[^/]*([^?]*)', 1), '%..', ' ', 'g')),
        '[a-z0-9]+'
    )) AS word
    FROM _indicator_summary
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
    SELECT value FROM _indicator_summary SEMI JOIN hashes USING (value) WHERE host IS NULL AND EXISTS (FROM hashes)
    UNION ALL
    SELECT hash FROM _aliases
)
SELECT batch, line FROM seen
WHERE token IN (
    SELECT '?.' UNION SELECT token FROM met WHERE decisive UNION SELECT token FROM witnesses WHERE word IS NULL
)
UNION
SELECT batch, line FROM (FROM words WHERE word <> '') SEMI JOIN witnesses USING (token, word)
UNION
SELECT batch, line FROM hashes SEMI JOIN known_hashes USING (value);

RESET disabled_optimizers;
