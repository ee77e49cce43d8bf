-- `revoked` is final for an id, and a withdrawn value may come back. So a withdrawal is a version that has ended.
WITH changed AS MATERIALIZED (FROM changes WHERE action IS NOT NULL),
left_behind AS (
    SELECT kind, value, list(DISTINCT family ORDER BY family) AS former_families
    FROM changed
    WHERE action IN ('superseded', 'remove') AND family IS NOT NULL
    GROUP BY kind, value
)
SELECT
    kind,
    value,
    concat_ws('; ', description, 'withdrawn: ' || reason),
    CASE WHEN action <> 'remove' THEN family END,
    labels,
    confidence,
    tlp,
    valid_from,
    CASE
        WHEN action <> 'remove' THEN valid_until
        ELSE least(valid_until, strftime(
            greatest(make_timestamp(epoch_us(now())), valid_from::TIMESTAMP + INTERVAL 1 MILLISECOND),
            '%Y-%m-%dT%H:%M:%S.%fZ'
        ))
    END,
    modified,
    former_families
FROM changed
LEFT JOIN left_behind USING (kind, value)
WHERE action <> 'superseded'
ORDER BY kind, value
