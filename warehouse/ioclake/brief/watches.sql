SELECT
    name,
    count(value) AS active,
    count(value) FILTER (first_seen > getvariable('last_day') - 7) AS this_week,
    count(value) FILTER (first_seen >= getvariable('new_since')) AS new
FROM watches
LEFT JOIN active_watched ON watch = name
GROUP BY name
ORDER BY new DESC, name
