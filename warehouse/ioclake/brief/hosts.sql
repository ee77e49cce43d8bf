SELECT host AS label, count(DISTINCT canonical_url) AS count
FROM _indicators
WHERE kind = 'url' AND active AND host IS NOT NULL AND _may_leave('brief', tlp)
GROUP BY host
ORDER BY count DESC, host
LIMIT 8
