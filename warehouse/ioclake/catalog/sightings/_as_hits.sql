-- The rows of the table named `candidates`, as hunts and sightings show them. It has the columns of _matches, and by_host.
-- The URLs that an observable matches by_host become one row about their host, with the state of the one that says most.
CREATE MACRO _as_hits(candidates) AS TABLE
WITH leading_rows AS (
    FROM _described(candidates)
    QUALIFY NOT by_host OR row_number() OVER (
        PARTITION BY observable, by_host
        ORDER BY active DESC, coalesce(list_position(_tlp_levels(), tlp), 1), verdict IS NOT DISTINCT FROM 'benign', first_seen DESC, value
    ) = 1
),
judged AS (
    SELECT
        leading_rows.*,
        CASE
            -- The service's word that a value is malicious counts as a listing does.
            WHEN match = 'related' AND verdict = 'malicious' AND NOT suppressed THEN NULL
            WHEN NOT by_host OR NOT active THEN inactive_reason
            WHEN _is_private(host) THEN 'private'
            WHEN _is_protected(host) THEN 'protected'
            WHEN host IN (SELECT key FROM _report_index WHERE verdict = 'benign') THEN 'benign'
            WHEN host IN (SELECT key FROM _suppressed) THEN 'suppressed'
        END AS why_not
    FROM leading_rows
)
SELECT
    * EXCLUDE (why_not) REPLACE (
        CASE
            WHEN NOT by_host THEN kind
            WHEN contains(host, ':') THEN 'ipv6'
            WHEN regexp_full_match(host, '(\d+\.){3}\d+') THEN 'ipv4'
            ELSE 'domain'
        END AS kind,
        CASE WHEN by_host THEN host ELSE value END AS value,
        why_not IS NULL AS active,
        why_not AS inactive_reason
    ),
    NOT by_host OR (judged.active AND coalesce(why_not = 'suppressed', true)) AS is_hit
FROM judged;
