-- A chat is no place for a TLP:RED value. A hash of it, which is not shown, keeps it apart from the others.
SELECT
    CASE WHEN tlp = 'red' THEN 'withheld' ELSE kind END,
    CASE WHEN tlp = 'red' THEN 'A TLP:RED ' || kind ELSE value END,
    concat_ws(', ', 'watch ' || string_agg(watch, ' and ' ORDER BY watch), family, verdict),
    CASE WHEN tlp = 'red' THEN sha256(value) ELSE '' END
FROM watched
WHERE active
GROUP BY kind, value, tlp, family, verdict, first_seen
ORDER BY first_seen DESC, value
-- Each is remembered, so a watch that matches everything must not bring them all.
LIMIT 100000
