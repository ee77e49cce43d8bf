-- A value that a file names twice is listed once, with all that is said of it. Few repeat, and a hash finds those.
WITH repeated AS MATERIALIZED (SELECT hash(value) AS key FROM entries GROUP BY key HAVING count(*) > 1),
merged AS (
    FROM entries WHERE hash(value) NOT IN (FROM repeated)
    UNION ALL BY NAME
    SELECT
        kind,
        value,
        min(host) AS host,
        min(canonical_url) AS canonical_url,
        max(file_hash) AS file_hash,
        bool_and(repaired) AS repaired,
        min(first_seen) AS first_seen,
        CASE WHEN count(valid_until) = count(*) THEN max(valid_until) END AS valid_until,
        min(name) AS name,
        min(family) AS family,
        list_sort(list_distinct(flatten(list(labels)))) AS labels,
        max(confidence) AS confidence,
        $levels[max(list_position($levels, tlp))] AS tlp,
        $levels[max(list_position($levels, pap))] AS pap
    FROM entries
    WHERE hash(value) IN (FROM repeated)
    GROUP BY kind, value
)
SELECT
    * EXCLUDE (first_seen),
    -- A table's times may be in any zone, and a value must not wait for one that reads as the future.
    CASE WHEN first_seen IS NOT NULL THEN least(first_seen, $day::TIMESTAMPTZ) END AS valid_from,
    false AS revoked,
    false AS conditional
FROM merged
