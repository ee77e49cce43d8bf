-- The tokens of which a record must hold one to match anything in `_sought`.
CREATE MACRO _longest(words) AS list_max([(strlen(word), word) FOR word IN words])[2];

CREATE TABLE landmarks AS
WITH hosts AS MATERIALIZED (
    SELECT ltrim(host, '*.') AS name, host, listed
    FROM (SELECT host, bool_or(kind <> 'url') AS listed FROM _sought WHERE host IS NOT NULL GROUP BY host)
)
SELECT
    -- Of a host such as `a%23b.example`, a record shows `b.example`. IPv6 is odd, so its token is never looked for.
    CASE
        WHEN regexp_full_match(name, '[\w.:-]+') THEN name
        ELSE _longest(regexp_extract_all(regexp_replace(name, '%..', ' ', 'g'), '[\w.-]+'))
    END AS token,
    host,
    listed AS decisive
FROM hosts
UNION ALL
-- An address can be written as one number.
SELECT list_reduce(string_split(host, '.')::BIGINT[], lambda a, b: a * 256 + b)::VARCHAR, host, true
FROM hosts
WHERE regexp_full_match(host, '(\d{1,3}\.){3}\d{1,3}')
UNION ALL
SELECT _longest(regexp_extract_all(lower(value), '[\w.-]*[a-z.][\w.-]*')), NULL, true
FROM _sought
WHERE kind = 'url' AND host IS NULL;

CREATE VIEW domains AS SELECT token FROM landmarks WHERE decisive AND host IS NOT NULL AND _is_name(token);
