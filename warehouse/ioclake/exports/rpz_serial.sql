-- The last moment at which anything that decides the zone changed, in seconds.
SELECT coalesce(epoch_ms(max(moment)) // 1000, 1)
FROM (
    SELECT stored_at AS moment FROM _tried_days
    UNION ALL
    SELECT recorded_at FROM suppression_history
    UNION ALL
    SELECT recorded_at FROM unprotect_history
    UNION ALL
    SELECT recorded_at FROM _feed_log
    UNION ALL
    SELECT unnest([answered_at, valid_from, _day_start(expires_on)]) FROM chosen WHERE kind = 'domain'
)
WHERE moment <= now()
