CREATE MACRO _is_due(enrichment, no_data_answers, settled_at) AS
    settled_at IS NULL
    OR (
        -- Pending yet settled: the answer gave no report.
        (enrichment = 'pending' OR (enrichment = 'no_data' AND no_data_answers = 1))
        AND epoch(now()) - epoch(settled_at) >= 7 * 86400
    );
