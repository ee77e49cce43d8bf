-- An event is recorded again when it reads differently, as when a feed has since listed a value that was only related.
WITH latest AS (
    FROM stored QUALIFY row_number() OVER (PARTITION BY event, kind, value ORDER BY found_at DESC, sequence DESC) = 1
)
SELECT
    source, latest.event IS NULL AS is_new,
    shown.line, shown.observed, kind, value, shown.match, shown.time, shown.client, id AS event, shown.unfinished_bytes
FROM shown
LEFT JOIN (SELECT * RENAME (event AS id), event FROM latest) AS latest USING (id, kind, value)
WHERE (latest.match, latest.time, latest.client) IS DISTINCT FROM (shown.match, shown.time, shown.client)
QUALIFY row_number() OVER (PARTITION BY id, kind, value ORDER BY source) = 1
ORDER BY source, shown.line, shown.event, grade, value
