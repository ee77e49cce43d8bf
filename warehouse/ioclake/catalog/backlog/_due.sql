SELECT
    endpoint,
    value,
    coalesce(reason, 'request') AS reason,
    last_seen,
    coalesce(due.failures, kept.failures) AS failures,
    host,
    turn
FROM (FROM _due_indicators UNION ALL BY NAME FROM _due_pivots) AS due
FULL JOIN _kept_requests AS kept USING (endpoint, value)
