-- Every day that a date's parts can mean. DuckDB's %Y also takes `26`, for the year 26.
CREATE MACRO _days(parts) AS list_distinct([
    day::DATE FOR day IN [
        try_strptime(parts, ['%d %b %Y', '%b %d %Y']), try_strptime(parts, '%Y %b %d'), try_strptime(parts, '%Y %m %d'),
        try_strptime(parts, '%d %m %Y'), try_strptime(parts, '%m %d %Y'),
        try_strptime(parts, '%d %b %y'), try_strptime(parts, '%y %m %d'),
        try_strptime(parts, '%d %m %y'), try_strptime(parts, '%m %d %y')
    ] IF year(day) BETWEEN 1971 AND 2200
]);

-- The first of each event's stamps that is a time: as ISO 8601, or as written if it has no year or several readings.
CREATE TABLE times AS
WITH candidates AS (
    SELECT source, line, event, unnest(stamps, recursive := true), generate_subscripts(stamps, 1) AS place
    FROM events
    SEMI JOIN hits USING (source, line, event)
),
parsed AS (
    SELECT
        *,
        _days(day) AS days,
        try_strptime(clock, ['%H:%M:%S', '%I:%M:%S %p'])::TIME AS time_of_day,
        rpad(left(fraction, 6), 6, '0') AS microseconds,
        regexp_extract(zone, '([+-])(\d\d):?(\d*)', ['sign', 'hours', 'minutes']) AS ahead
    FROM candidates
)
SELECT source, line, event, arg_min(
    CASE
        WHEN len(days) <> 1 THEN written
        WHEN clock IS NULL THEN days[1]::VARCHAR
        ELSE strftime(
            days[1] + time_of_day - to_minutes(coalesce(
                try_cast(ahead.sign || ahead.hours AS INTEGER) * 60
                + coalesce(try_cast(ahead.sign || nullif(ahead.minutes, '') AS INTEGER), 0), 0
            )),
            '%Y-%m-%dT%H:%M:%S'
        ) || CASE WHEN microseconds = '000000' THEN '' ELSE '.' || microseconds END
        || CASE WHEN zone IS NULL THEN '' ELSE '+00:00' END
    END,
    place
) AS time
FROM parsed
WHERE (clock IS NULL OR time_of_day IS NOT NULL)
    AND (len(days) > 0 OR try_strptime('2000 ' || day, ['%Y %b %d', '%Y %m %d', '%Y %d %m']) IS NOT NULL)
GROUP BY source, line, event;
