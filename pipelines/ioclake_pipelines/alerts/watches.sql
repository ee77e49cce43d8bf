SELECT kind, value, 'watch ' || string_agg(watch, ' and ' ORDER BY watch)
FROM watched
WHERE active
GROUP BY kind, value, first_seen
ORDER BY first_seen DESC, value
-- Each is remembered, so a watch that matches everything must not bring them all.
LIMIT 100000
