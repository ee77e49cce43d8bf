FROM _due_indicators
UNION ALL
FROM _due_pivots
