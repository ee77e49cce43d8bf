SELECT
    value,
    count(*) AS events,
    coalesce(list(DISTINCT client ORDER BY client) FILTER (client IS NOT NULL), []) AS clients,
    -- A time that was kept as written does not sort.
    min(moment) FILTER (time GLOB '[12]???-??-??*') AS first,
    max(moment) FILTER (time GLOB '[12]???-??-??*') AS last
FROM (SELECT *, regexp_replace(time, '\.\d+', '') AS moment FROM _sightings)
WHERE value IN (SELECT unnest(getvariable('names')))
GROUP BY value
