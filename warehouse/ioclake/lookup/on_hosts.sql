WITH hosts AS MATERIALIZED (SELECT unnest(getvariable('names'))),
matched AS (FROM _on_hosts('hosts')),
described AS (FROM _described('matched'))
SELECT * RENAME (reason AS withheld) FROM _with_withholding('described') ORDER BY active DESC, last_seen DESC, value
