SELECT
    endpoint,
    value,
    reason,
    last_seen,
    failures,
    CASE WHEN turn IS NOT NULL THEN 1 ELSE coalesce(priority, 4) END AS priority,
    CASE WHEN turn IS NOT NULL THEN 'request' ELSE coalesce(priority_reason, 'newest') END AS priority_reason,
    host,
    turn,
    turn IS NULL AND coalesce(follows, reason = 'pivot') AS follows
FROM _due
LEFT JOIN _priorities USING (value)
