-- _matches, with the indicator in place of its history. A filter on _indicators would still read all of _enrichment_state.
CREATE MACRO _found(asked, with_hosts) AS TABLE
WITH matches AS MATERIALIZED (
    SELECT *, CASE WHEN match IN ('host', 'subdomain') THEN ltrim(host, '*.') END AS shared FROM _matches(asked, with_hosts)
),
questions AS (SELECT DISTINCT unnest([_question(kind, value, host), file_hash, shared]) AS value FROM matches),
their_states AS MATERIALIZED (FROM _enrichment_state JOIN questions USING (value)),
judged AS (
    SELECT
        status.* REPLACE (
            coalesce(flagged_verdict, status.verdict) AS verdict, coalesce(flagged_at, status.answered_at) AS answered_at
        )
    FROM _indicator_status('matches', 'their_states') AS status
    LEFT JOIN their_states AS state ON state.value = shared AND state.verdict = 'benign' AND state.endpoint <> 'url'
    WHERE state.value IS NULL
)
SELECT
    unnest(observable),
    match,
    grade,
    struct_pack(*COLUMNS(* EXCLUDE (
        canonical_url, file_hash, valid_from, private, observable, match, grade, shared, flagged_verdict, flagged_at
    ))) AS indicator,
    CASE
        WHEN active THEN NULL
        WHEN suppressed THEN 'suppressed'
        WHEN match = 'related' THEN 'not_listed'
        WHEN revoked THEN 'revoked'
        WHEN valid_from > now() THEN 'not_started'
        ELSE 'expired'
    END AS inactive_reason
FROM judged;
