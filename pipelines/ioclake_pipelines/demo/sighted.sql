SELECT
    event_time::DATE AS visited,
    sightings.first_seen AS listed,
    client,
    array_to_string(indicators.feeds, ', ') AS feeds,
    value
FROM sightings
JOIN indicators USING (kind, value)
ORDER BY event_time
