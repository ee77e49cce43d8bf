-- The URLs, newest first, that the log can show being visited before any feed listed them or their hosts.
SELECT value, first_seen
FROM indicators
WHERE kind = 'url' AND active AND value LIKE '%.exe' AND host NOT LIKE '%example.%'
    AND host NOT IN (SELECT value FROM indicators)
ORDER BY first_seen DESC, value
