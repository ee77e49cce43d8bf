-- The indicators whose host, or whose value if they are ranges, is one of the names.
WITH hosts AS MATERIALIZED (SELECT DISTINCT unnest(getvariable('names')) AS host),
matched AS (
    SELECT listed.*, 4 AS grade, NULL::VARCHAR AS flagged_verdict, NULL::TIMESTAMPTZ AS flagged_at
    FROM _indicator_summary AS listed
    JOIN (FROM hosts UNION VALUES (' '), ('/')) AS wanted (sort_key) USING (sort_key)
    WHERE coalesce(host, value) IN (FROM hosts)
),
described AS (FROM _described('matched'))
SELECT * RENAME (reason AS withheld) FROM _with_withholding('described') ORDER BY active DESC, last_seen DESC, value
