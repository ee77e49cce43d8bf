SELECT host AS label, count(DISTINCT canonical_url) AS count
FROM _indicators
WHERE kind = 'url' AND active AND host IS NOT NULL AND tlp IS DISTINCT FROM 'red'
GROUP BY host
ORDER BY count DESC, host
LIMIT 8
