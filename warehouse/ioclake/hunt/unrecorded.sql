-- A loose match is recorded again only when it has become a close one: a related value that a feed has since listed.
SELECT source, line, observed, kind, value, match, time, client, id AS event, unfinished_bytes
FROM shown
ANTI JOIN stored
    ON stored.event = shown.id AND stored.kind = shown.kind AND stored.value = shown.value
    AND (stored.match NOT IN ('related', 'host') OR shown.match IN ('related', 'host'))
QUALIFY row_number() OVER (PARTITION BY id, kind, value ORDER BY source) = 1
ORDER BY source, line, shown.event, grade, value
