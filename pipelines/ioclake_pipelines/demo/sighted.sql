SELECT left(time, 10) AS visited, first_seen AS listed, client, family, value
FROM sightings
ORDER BY time
