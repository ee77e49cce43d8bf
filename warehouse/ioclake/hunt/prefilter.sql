-- `stream` holds the records that prefilter.py let through. It can be read only once.
CREATE TABLE seen AS FROM stream;

CREATE TABLE met AS FROM landmarks SEMI JOIN (SELECT unnest(keys) AS key FROM seen) USING (key);

CREATE VIEW shows AS SELECT batch, line, piece, record, words, unnest(keys) AS key FROM seen;

-- Below, the right side of each join is the one to hold in memory. The planner cannot tell how many words will come.
SET disabled_optimizers = 'join_order,build_side_probe_side';

CREATE TABLE kept AS
-- Most lines on a shared host are of no interest. To match a URL, a record must also hold every word of its path.
WITH witnesses AS MATERIALIZED (
    SELECT DISTINCT key, _longest(regexp_extract_all(
        lower(regexp_replace(regexp_extract(canonical_url, '^(?:[^/]*://)?[^/]*([^?]*)', 1), '%..', ' ', 'g')),
        '[a-z0-9]+'
    )) AS word
    FROM _sought
    JOIN met USING (host)
    WHERE NOT decisive
),
words AS (SELECT batch, line, piece, key, unnest(string_split(words, ' ')) AS word FROM shows SEMI JOIN witnesses USING (key)),
hashes AS MATERIALIZED (SELECT batch, line, piece, unnest(regexp_extract_all(words, '[0-9a-f]{32,}')) AS value FROM seen WHERE long),
known_hashes AS (
    SELECT value FROM _sought SEMI JOIN hashes USING (value) WHERE host IS NULL AND EXISTS (FROM hashes)
    UNION ALL
    SELECT key FROM _report_index WHERE hashes IS NOT NULL
)
SELECT batch, line, piece FROM seen WHERE odd
UNION
SELECT batch, line, piece FROM shows
WHERE key IN (SELECT key FROM met WHERE decisive UNION SELECT key FROM witnesses WHERE word IS NULL)
UNION
SELECT batch, line, piece FROM (FROM words WHERE word <> '') SEMI JOIN witnesses USING (key, word)
UNION
SELECT batch, line, piece FROM hashes SEMI JOIN known_hashes USING (value);

-- These name the host of a listed URL.
CREATE TABLE near AS
SELECT batch, line, piece, host, CASE
    -- A record of one event that has a method with a path or a URL, or a page of that host, is not a possible visit.
    WHEN ' connect ' IN words OR '</Event>' IN text THEN true
    WHEN CASE WHEN '}' IN text THEN regexp_matches(text, '\}\s*,\s*\{') END THEN true
    -- The commonest case, which the next line would find more slowly.
    WHEN ' GET http://' IN text OR ' GET https://' IN text THEN false
    WHEN regexp_matches(text, '(^|[\s",|;]|method=)(GET|POST|HEAD|PUT)[\s",|;]') AND regexp_matches(text, '://|[\s",|;]/') THEN false
    ELSE NOT regexp_matches(left(split_part(text, '://' || host || '/', 2), 1), '\w')
END AS may_be_pathless
FROM (SELECT *, decode(record) AS text FROM shows)
JOIN (
    SELECT key, host FROM met
    ANTI JOIN (SELECT value AS host FROM _enrichment_state WHERE verdict = 'benign') USING (host)
    WHERE host IS NOT NULL AND NOT decisive
) USING (key);

RESET disabled_optimizers;
