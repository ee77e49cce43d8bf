-- A time that was kept as written has no year, or several readings. One with no zone is taken as UTC.
CREATE MACRO _event_time(time) AS CASE WHEN regexp_matches(time, '^\d{4}-\d\d-\d\d(T|$)') THEN
    make_timestamptz(epoch_us(try_cast(replace(time, '+00:00', '') AS TIMESTAMP)))
END;
