SELECT *, _may_leave('brief', tlp) AS shown, count(*) OVER () AS total
FROM _protected_listings
ORDER BY first_seen DESC, value
LIMIT 8
