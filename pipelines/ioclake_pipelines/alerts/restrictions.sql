-- For each alerted value in turn, the marking that keeps it from the webhook or NULL, and what may be said of it.
WITH alerted AS MATERIALIZED (
    SELECT
        unnest($1::VARCHAR[]) AS kind,
        unnest($2::VARCHAR[]) AS value,
        unnest($3::VARCHAR[]) AS tlp,
        unnest(range(len($1::VARCHAR[]))) AS place
),
listed AS MATERIALIZED (FROM _indicator_summary SEMI JOIN alerted USING (kind, value)),
markings AS (
    SELECT place, tlp, NULL AS about FROM alerted
    UNION ALL
    SELECT place, status.tlp, concat_ws(', ', shared_family, verdict)
    FROM alerted
    JOIN _indicator_status('listed', '_enrichment_state') AS status USING (kind, value)
    UNION ALL
    SELECT place, related.tlp, NULL FROM alerted JOIN _related_markings AS related USING (value)
)
SELECT arg_max(tlp, _strictness(tlp)) FILTER (NOT _may_leave('webhook', tlp)), max(about)
FROM markings
GROUP BY place
ORDER BY place
