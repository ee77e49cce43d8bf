-- Rows like those of _matches, for the indicators whose host, or whose value if they are ranges, is in the table named `hosts`.
CREATE MACRO _on_hosts(hosts) AS TABLE
SELECT listed.*, 4 AS grade, host AS observable, NULL::VARCHAR AS flagged_verdict, NULL::TIMESTAMPTZ AS flagged_at
FROM _indicator_summary AS listed
JOIN (FROM query_table(hosts) UNION VALUES (' '), ('/')) AS wanted (sort_key) USING (sort_key)
WHERE coalesce(host, value) IN (FROM query_table(hosts));
