-- A related value that a feed lists later is recorded again, at its better grade.
SELECT file, line, observed, kind, value, match, time, client, event, min(found_at) OVER same AS found_at
FROM _sighting_log
WINDOW same AS (PARTITION BY event, kind, value)
QUALIFY row_number() OVER (same ORDER BY match IN ('related', 'host'), match <> 'exact', _sighting_log.found_at) = 1
