SELECT family, count(*) AS indicators, count(*) FILTER (first_seen >= current_date - 7) AS new_this_week
FROM indicators
WHERE family IS NOT NULL
GROUP BY family
ORDER BY indicators DESC, family
LIMIT 5
