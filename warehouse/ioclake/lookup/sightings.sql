SELECT
    value,
    count(*) AS events,
    bool_and(match = 'host') AS only_possible,
    coalesce(list(DISTINCT client ORDER BY client) FILTER (client IS NOT NULL), []) AS clients,
    arg_min(moment, event_time) AS first,
    arg_max(moment, event_time) AS last
FROM (SELECT *, regexp_replace(time, '\.\d+', '') AS moment FROM _sightings)
WHERE value IN (SELECT unnest(getvariable('names')))
GROUP BY value
