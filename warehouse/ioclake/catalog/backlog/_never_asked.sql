SELECT coalesce(canonical_url, host, value) AS key
FROM _indicator_summary
WHERE NOT _may_ask(tlp, pap, true)
