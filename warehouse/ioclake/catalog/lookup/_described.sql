-- The rows of _matches in the table named `matches`, with the columns of _indicators in place of the summary's.
-- A filter on _indicators would still read all of _enrichment_state.
CREATE MACRO _described(matches) AS TABLE
WITH summaries AS MATERIALIZED (FROM query_table(matches)),
their_states AS MATERIALIZED (
    FROM _enrichment_state
    JOIN (SELECT DISTINCT unnest([_question(kind, value, host), file_hash]) AS value FROM summaries) USING (value)
)
SELECT
    * EXCLUDE (flagged_verdict, flagged_at)
    REPLACE (coalesce(flagged_verdict, verdict) AS verdict, coalesce(flagged_at, answered_at) AS answered_at),
    ['exact', 'alias', 'path', 'host', CASE kind WHEN 'range' THEN 'range' ELSE 'subdomain' END, 'related'][grade] AS match
FROM _indicator_status('summaries', 'their_states');
