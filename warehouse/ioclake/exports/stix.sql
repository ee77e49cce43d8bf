SELECT
    kind,
    value,
    description,
    malware_family,
    first_seen || 'T00:00:00.000Z' AS created,
    strftime(greatest(last_seen, make_timestamp(epoch_us(answered_at))), '%Y-%m-%dT%H:%M:%S.%gZ') AS modified,
    strftime(make_timestamp(epoch_us(valid_from)), '%Y-%m-%dT%H:%M:%S.%fZ') AS valid_from,
    strftime(greatest(expires_on, make_timestamp(epoch_us(valid_until))), '%Y-%m-%dT%H:%M:%S.%fZ') AS valid_until
FROM chosen
-- expires_on lacks the time of day, where the feed gives one.
LEFT JOIN (SELECT kind, value, valid_until FROM _indicator_summary WHERE valid_until > now()) USING (kind, value)
WHERE exported
ORDER BY kind, value
