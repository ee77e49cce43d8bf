-- An event is recorded again when it reads differently, and the latest reading stands.
SELECT
    file, line, observed, kind, value, match, time, client, event, min(found_at) OVER same AS found_at,
    _event_time(time) AS event_time
FROM _sighting_log
WINDOW same AS (PARTITION BY event, kind, value)
QUALIFY row_number() OVER (same ORDER BY _sighting_log.found_at DESC, sequence DESC) = 1
