-- The indicators that hunts found in the last seven days. A match by host alone says least, so it comes last.
WITH seen AS (
    SELECT
        kind,
        value,
        any_value(family) AS family,
        any_value(tlp) AS tlp,
        bool_or(active) AS active,
        arg_min(match, (match = 'host', match <> 'exact', match)) AS match,
        count(DISTINCT event) AS events,
        list_sort(list_distinct(list(client))) AS clients,
        _utc_day(max(found_at)) AS found_on
    FROM sightings
    WHERE _utc_day(found_at) > _today() - 7
    GROUP BY kind, value
)
SELECT *, count(*) OVER () AS total
FROM seen
ORDER BY match = 'host', found_on DESC, active DESC, events DESC, value
LIMIT 8
