SELECT
    CASE match WHEN 'host' THEN 'possible-visits' WHEN 'related' THEN 'related-sightings' ELSE 'sightings' END AS topic,
    kind,
    value,
    count(DISTINCT client) AS clients,
    count(*) AS events,
    any_value(shared_family),
    any_value(tlp)
FROM _sighting_status
-- What `hunt --hosts` recorded of a URL says only that another page of its host was asked for.
WHERE active AND NOT (match = 'host' AND kind = 'url')
GROUP BY ALL
ORDER BY clients DESC, events DESC, value
