-- `modified` has to rise whenever the content changes, with no memory of earlier exports. The day of a listing will not
-- do, as an old day may arrive late. So it is when the last package that may bear on the value was stored.
WITH days AS (SELECT feed_date, max(stored_at) AS stored_at FROM _tried_days GROUP BY feed_date),
spans AS (
    SELECT
        first.feed_date AS first_seen,
        last.feed_date AS last_seen,
        max(last.stored_at) OVER (PARTITION BY first.feed_date ORDER BY last.feed_date) AS stored_at
    FROM days AS first
    JOIN days AS last ON last.feed_date >= first.feed_date
)
SELECT
    kind,
    value,
    description,
    family,
    labels,
    confidence,
    tlp,
    pap,
    statements,
    strftime(make_timestamp(epoch_us(valid_from)), '%Y-%m-%dT%H:%M:%S.%fZ') AS valid_from,
    strftime(greatest(expires_on, make_timestamp(epoch_us(valid_until))), '%Y-%m-%dT%H:%M:%S.%fZ') AS valid_until,
    make_timestamp(
        epoch_us(greatest(
            _day_start(last_seen),
            stored_at,
            answered_at,
            -- A package that replaced another may have taken away any listing.
            (SELECT max(stored_at) FROM _tried_days WHERE replaced),
            (SELECT max(recorded_at) FROM _feed_log),
            (SELECT max(recorded_at) FROM _lifetimes)
        ))
        -- Milliseconds that tell versions apart where the times do not: work is not published in the order it is stored.
        + 1000 * (days_listed + (answered_at IS NOT NULL)::INTEGER + _lifetime_days(_endpoint(kind)))
    ) AS modified
FROM chosen
LEFT JOIN spans USING (first_seen, last_seen)
WHERE exported
