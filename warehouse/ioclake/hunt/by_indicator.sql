-- A time that stays as it was written has no place in an order.
WITH dated AS (SELECT *, _event_time(time) AS moment FROM shown)
SELECT
    kind,
    value,
    arg_min(match, grade) AS match,
    count(*) AS events,
    count(DISTINCT client) AS clients,
    arg_min(time, moment) AS first_time,
    arg_max(time, moment) AS last_time,
    first(first_seen),
    first(last_seen),
    first(active),
    first(verdict),
    first(malware_family),
    first(inactive_reason),
    first(family),
    first(family_source),
    first(labels),
    first(confidence),
    first(tlp),
    first(feeds)
FROM dated
GROUP BY kind, value
ORDER BY first(active) DESC, clients DESC, events DESC, value
