SELECT changes.* EXCLUDE (digest, modified, action, reason) REPLACE (coalesce(restricted.tlp, changes.tlp) AS tlp), action, reason
FROM changes
LEFT JOIN restricted USING (kind, value)
WHERE action IN ('add', 'update', 'remove')
ORDER BY kind, value
