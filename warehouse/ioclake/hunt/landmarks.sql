-- The tokens of which a record must hold one to match anything in `_sought`.
CREATE MACRO _longest(words) AS list_max([(strlen(word), word) FOR word IN words])[2];

CREATE VIEW landmark_tokens AS
WITH hosts AS MATERIALIZED (
    SELECT host, bool_or(kind <> 'url') AS listed FROM _sought WHERE host IS NOT NULL GROUP BY host
),
named AS MATERIALIZED (
    SELECT
        -- Of a host such as `a%23b.example`, a record shows `b.example`; of `*.b.example`, `.b.example`.
        CASE
            WHEN regexp_full_match(host, '[\w.:-]+') THEN host
            ELSE _longest(regexp_extract_all(regexp_replace(host, '%..', ' ', 'g'), '[\w.-]+'))
        END AS token,
        host,
        listed AS decisive
    FROM hosts
),
-- A range has a token for each /16 that it touches, and if it is narrower, for each /24 as well.
blocks AS (
    SELECT size, length, unnest(range(number >> (32 - size), (number + (1 << (32 - length)) - 1 >> (32 - size)) + 1)) AS block
    FROM (
        SELECT _address_number(split_part(value, '/', 1))::BIGINT AS number, split_part(value, '/', 2)::BIGINT AS length
        FROM _sought
        WHERE kind = 'range' AND ':' NOT IN value AND NOT _is_too_wide(value)
    ), (VALUES (16), (24)) AS sizes (size)
    WHERE size = 16 OR length > 16
),
networks AS (
    SELECT
        CASE size WHEN 24 THEN (block >> 16) || '.' ELSE '' END || (block >> 8 & 255) || '.' || (block & 255) || '.' AS token,
        size,
        size = 24 OR length <= 16 AS decisive
    FROM blocks
)
FROM named
UNION ALL
SELECT DISTINCT token, NULL, decisive FROM networks WHERE NOT _is_private(token || if(size = 24, '1', '255.1'))
UNION ALL
-- Every record with an IPv6 address is parsed. Only a log's index has this token.
SELECT DISTINCT 'ipv6:', NULL, false FROM _sought WHERE kind = 'range' AND ':' IN value
UNION ALL
-- A name under a listed domain, or the domain of a wildcard.
SELECT CASE WHEN token LIKE '.%' THEN token[2:] ELSE '.' || token END, host, true
FROM named
WHERE decisive AND NOT regexp_matches(token, '\.\d+$')
UNION ALL
-- A dot beside a name of one label, which unlike one beside a longer name is too common to be odd.
SELECT unnest(['.' || token, token || '.', '.' || token || '.']), host, decisive
FROM named
WHERE '.' NOT IN token AND ':' NOT IN token
UNION ALL
-- An address can be written as one number.
SELECT list_reduce(string_split(host, '.')::BIGINT[], lambda a, b: a * 256 + b)::VARCHAR, host, true
FROM hosts
WHERE regexp_full_match(host, '(\d{1,3}\.){3}\d{1,3}')
UNION ALL
SELECT _longest(regexp_extract_all(lower(value), '[\w.-]*[a-z.][\w.-]*')), NULL, true
FROM _sought
WHERE kind = 'url' AND host IS NULL;
