-- A host match says only that another page of the host is listed.
SELECT kind, value, count(DISTINCT client) AS clients, count(*) AS events, any_value(family)
FROM sightings
WHERE active AND match <> 'host'
GROUP BY kind, value
ORDER BY clients DESC, events DESC, value
