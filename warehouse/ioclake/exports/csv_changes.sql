SELECT * EXCLUDE (digest, modified, action, reason), action, reason
FROM changes
WHERE action IN ('add', 'update', 'remove')
ORDER BY kind, value
