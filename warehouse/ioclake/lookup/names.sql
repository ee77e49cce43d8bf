-- The names under which the reports know each key: a file's hashes, or a URL as it was sent.
WITH keys AS MATERIALIZED (SELECT unnest(getvariable('names')) AS key)
SELECT key, unnest(coalesce(hashes, [value])) AS name FROM _report_index SEMI JOIN keys USING (key)
