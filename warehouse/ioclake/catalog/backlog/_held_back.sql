-- For the table named `asked`, which has the columns key and host: each key that may not be sent, and its marking.
-- A question gives away a URL's host too, and a file under each of its hashes.
CREATE MACRO _held_back(asked) AS TABLE
WITH names AS MATERIALIZED (
    SELECT key, unnest([key, host]) AS name FROM query_table(asked)
    UNION
    SELECT key, alias FROM query_table(asked) JOIN _aliases ON hash = key
),
listed AS (
    SELECT
        key,
        name,
        _may_ask(tlp, pap, downloaded) AS passes,
        NOT _may_ask(tlp, pap, true) AS never,
        upper(CASE WHEN _may_ask(tlp, NULL, downloaded) THEN 'PAP:' || pap ELSE 'TLP:' || tlp END) AS marking
    FROM _indicator_summary
    JOIN names ON name = coalesce(canonical_url, host, value)
)
SELECT key, max((never, marking))[2] AS marking
FROM listed
WHERE NOT passes
    -- Short of RED, a marking says nothing about a value that is also listed openly.
    AND (never OR key NOT IN (SELECT key FROM listed WHERE passes AND name = key))
GROUP BY key;
