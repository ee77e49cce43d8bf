SELECT asn, count(DISTINCT value) AS urls, count(DISTINCT ip) AS addresses
FROM indicators
LEFT JOIN relations ON relation = 'resolves_to' AND relations.source = host
JOIN ip_reports ON ip = coalesce(target, host)
WHERE kind = 'url'
GROUP BY asn
ORDER BY urls DESC, asn
LIMIT 5
