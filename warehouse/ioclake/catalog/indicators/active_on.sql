CREATE MACRO active_on(day) AS TABLE
SELECT
    kind,
    value,
    host,
    first_seen,
    last_seen,
    days_listed,
    _utc_day(_expires_at(kind, valid_until, open_since)) AS expires_on,
    conditional
FROM _indicator_summary_on(day::DATE)
WHERE valid_from < _day_start(day::DATE + 1)
    AND _expires_at(kind, valid_until, open_since) > _day_start(day)
    AND coalesce(canonical_url, host, value) NOT IN (SELECT key FROM _suppressed_at(_day_start(day::DATE + 1)));
