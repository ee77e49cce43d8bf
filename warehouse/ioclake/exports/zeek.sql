SELECT kind, wire_value, CASE WHEN host IS NOT NULL THEN canonical_url END, description
FROM chosen
WHERE exported
ORDER BY kind, value
