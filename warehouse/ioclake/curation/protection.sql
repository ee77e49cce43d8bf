-- Of a kind, a host or range, and a key: whether a person has lifted its protection, and whether it is protected now.
SELECT key IN (FROM _unprotected), _is_protected(site)
FROM (SELECT $3 AS key, CASE WHEN $1 = 'url' THEN _whole_site('url', NULL, $2::VARCHAR, $3) ELSE $2 END AS site)
