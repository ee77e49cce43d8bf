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
    concat_ws('; ', coalesce('TLP:' || upper(restricted.tlp), description), 'withdrawn: ' || reason) AS description,
    CASE WHEN action <> 'remove' THEN family END AS family,
    labels,
    confidence,
    coalesce(restricted.tlp, changed.tlp) AS tlp,
    pap,
    statements,
    valid_from,
    CASE
        WHEN action <> 'remove' THEN valid_until
        ELSE least(valid_until, strftime(
            greatest(make_timestamp(epoch_us(now())), valid_from::TIMESTAMP + INTERVAL 1 MILLISECOND),
            '%Y-%m-%dT%H:%M:%S.%fZ'
        ))
    END AS valid_until,
    modified,
    former_families
FROM changed
LEFT JOIN left_behind USING (kind, value)
LEFT JOIN restricted USING (kind, value)
WHERE action <> 'superseded'
