-- An entry with no condition ends the watch.
SELECT name, condition, recorded_at
FROM _watch_log
QUALIFY row_number() OVER (PARTITION BY name ORDER BY sequence DESC) = 1 AND condition IS NOT NULL
