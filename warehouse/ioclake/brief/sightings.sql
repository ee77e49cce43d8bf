-- The values that hunts found in the last seven days: the active first, and of those a possible visit last.
WITH seen AS (
    SELECT
        kind,
        value,
        any_value(family) AS family,
        coalesce(any_value(sightings.tlp), any_value(inherited.tlp)) AS tlp,
        any_value(verdict) AS verdict,
        bool_or(active) AS active,
        any_value(inactive_reason) AS inactive_reason,
        arg_min(match, (NOT active, match = 'host', match <> 'exact', match)) AS match,
        bool_or(first_seen IS NOT NULL OR match = 'related') AS known,
        count(DISTINCT event) AS events,
        list_sort(list_distinct(list(client))) AS clients,
        _utc_day(max(found_at)) AS found_on
    FROM sightings
    LEFT JOIN _related_markings AS inherited USING (value)
    WHERE _utc_day(found_at) > _today() - 7
    GROUP BY kind, value
)
-- A sighting outlives a deleted feed, but its marking does not.
SELECT *, known AND _may_leave('brief', tlp) AS shown, count(*) OVER () AS total
FROM seen
ORDER BY active DESC, match = 'host', found_on DESC, events DESC, value
LIMIT 8
