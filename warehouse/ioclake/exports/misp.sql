-- Withheld indicators keep their places, so that withholding one moves no other to another event.
SELECT
    first_seen::VARCHAR,
    kind,
    exported,
    wire_value,
    description,
    epoch_ms(greatest(
        _day_start(last_seen),
        answered_at,
        suppression.recorded_at,
        CASE WHEN reason = 'expired' THEN least(_day_start(expires_on), _day_start(_today())) END
    )) // 1000 AS changed_at
FROM chosen
LEFT JOIN (SELECT key, max(recorded_at) AS recorded_at FROM suppression_history GROUP BY key) AS suppression
    ON suppression.key = coalesce(canonical_url, host, value)
WHERE list_contains(getvariable('kinds'), kind)
ORDER BY first_seen, kind, value
