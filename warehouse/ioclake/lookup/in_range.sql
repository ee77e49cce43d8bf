WITH hosts AS MATERIALIZED (SELECT unnest(getvariable('names')) AS host),
matched AS (
    SELECT listed.*, 1 AS grade, NULL::VARCHAR AS flagged_verdict, NULL::TIMESTAMPTZ AS flagged_at
    FROM _indicator_summary AS listed
    JOIN (FROM hosts UNION SELECT ' ') AS wanted (sort_key) USING (sort_key)
    SEMI JOIN hosts USING (host)
)
SELECT * REPLACE ('range' AS match) FROM _described('matched')
