WITH chosen AS NOT MATERIALIZED (
    -- The bounds let DuckDB pass over the layers that hold only other days.
    FROM _indicator_summary WHERE first_seen BETWEEN '{first}' AND '{last}' AND first_seen IN (FROM changed_days)
    UNION ALL
    FROM _indicator_summary
    SEMI JOIN (FROM changed_values ANTI JOIN changed_days USING (first_seen)) USING (sort_key, kind, value)
),
described AS NOT MATERIALIZED (FROM _indicator_status('chosen', '_enrichment_state'))
SELECT {columns}, now() AS as_of, reason FROM _with_withholding('described')
