WITH sites AS (
    SELECT *, _whole_site(kind, value, host, canonical_url) AS site
    FROM _indicator_summary
    WHERE host IS NOT NULL OR kind = 'range'
),
suspects AS MATERIALIZED (SELECT * EXCLUDE (site) FROM sites WHERE site IS NOT NULL AND _is_protected(site)),
described AS (FROM _indicator_status('suspects', '_enrichment_state'))
SELECT kind, value, first_seen, last_seen, verdict, family, tlp
FROM _with_withholding('described')
WHERE reason = 'protected'
