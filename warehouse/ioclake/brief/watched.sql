-- Each watch gets its turn, so that a broad one does not crowd out a narrow one.
SELECT kind, value, family, tlp, verdict, first_seen, _may_leave('brief', tlp) AS shown, list(watch ORDER BY watch) AS watches
FROM (SELECT *, row_number() OVER (PARTITION BY watch ORDER BY first_seen DESC, value) AS turn FROM active_watched)
WHERE first_seen > getvariable('last_day') - 7
GROUP BY ALL
ORDER BY min(turn), first_seen DESC, value
LIMIT 6
