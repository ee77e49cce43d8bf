-- An event has 1,000 places. Withheld indicators keep theirs, so that withholding one moves no other to another event.
WITH placed AS (
    SELECT
        coalesce(first_seen, _utc_day(answered_at))::VARCHAR AS day,
        first_seen IS NULL AS related,
        kind,
        (row_number() OVER (PARTITION BY day, related, kind ORDER BY value) - 1) // 1000 + 1 AS part,
        value,
        wire_value,
        description,
        family,
        labels,
        confidence,
        tlp,
        pap,
        exported,
        make_timestamp(epoch_us(greatest(
            _day_start(last_seen),
            answered_at,
            suppression.recorded_at,
            CASE WHEN reason = 'expired' THEN least(_day_start(expires_on), _day_start(_today())) END
        ))) AS modified
    FROM chosen
    LEFT JOIN (SELECT key, max(recorded_at) AS recorded_at FROM suppression_history GROUP BY key) AS suppression
        ON suppression.key = coalesce(canonical_url, host, value)
    WHERE list_contains(getvariable('kinds'), kind)
)
SELECT * EXCLUDE (exported, modified), max(modified) OVER (PARTITION BY day, related, kind, part) AS modified
FROM placed
QUALIFY exported
