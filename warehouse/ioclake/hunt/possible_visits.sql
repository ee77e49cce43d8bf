-- The records that may show only a host, where that host would be a hit.
INSERT INTO kept
WITH hosts AS MATERIALIZED (SELECT DISTINCT host FROM near WHERE may_be_pathless),
urls AS (
    SELECT *, host AS observable, true AS by_host, 4 AS grade, NULL::VARCHAR AS flagged_verdict, NULL::TIMESTAMPTZ AS flagged_at
    FROM _indicator_summary
    JOIN (FROM hosts UNION SELECT ' ') AS wanted (sort_key) USING (sort_key)
    WHERE kind = 'url' AND host IN (FROM hosts)
)
SELECT batch, line, piece FROM near WHERE may_be_pathless AND host IN (SELECT host FROM _as_hits('urls') WHERE is_hit)
