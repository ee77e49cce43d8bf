WITH hosts AS MATERIALIZED (SELECT unnest(getvariable('names')) AS host),
matched AS (
    SELECT
        NULL AS observable,
        1 AS grade,
        struct_concat(listed, {'flagged_verdict': NULL::VARCHAR, 'flagged_at': NULL::TIMESTAMPTZ}) AS listed
    FROM _indicator_summary AS listed
    JOIN (FROM hosts UNION SELECT ' ') AS wanted (sort_key) USING (sort_key)
    SEMI JOIN hosts USING (host)
)
SELECT * REPLACE ('range' AS match) FROM _described('matched')
