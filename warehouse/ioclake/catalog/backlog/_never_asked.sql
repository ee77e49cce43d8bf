-- A test of one column skips the row groups that have nothing RED, which a test of two does not.
SELECT coalesce(canonical_url, host, value) AS key
FROM (FROM _indicator_summary WHERE tlp = 'red' UNION ALL FROM _indicator_summary WHERE pap = 'red')
WHERE NOT _may_ask(tlp, pap, true)
