SELECT concat_ws(' ', 'AS' || asn, max(asn_name)) AS label, count(*) AS count
FROM _indicators
JOIN placed USING (host)
WHERE active AND _may_leave('brief', tlp)
GROUP BY asn
ORDER BY count DESC, asn
LIMIT 8
