WITH recorded AS NOT MATERIALIZED (SELECT *, match = 'host' AND kind <> 'url' AS by_host FROM _sightings),
sighted AS MATERIALIZED (SELECT DISTINCT kind, value, by_host FROM recorded),
hosts AS MATERIALIZED (SELECT value FROM sighted WHERE by_host),
listed AS MATERIALIZED (FROM _indicator_summary JOIN (FROM sighted WHERE NOT by_host) USING (kind, value)),
candidates AS (
    SELECT *, 1 AS grade, value AS observable FROM listed
    UNION ALL BY NAME
    SELECT *, true AS by_host FROM _on_hosts('hosts') WHERE kind = 'url'
    UNION ALL BY NAME
    SELECT
        kind, value, host, canonical_url, false AS by_host, 6 AS grade, value AS observable,
        verdict AS flagged_verdict, answered_at AS flagged_at
    FROM _flagged
    JOIN (FROM sighted WHERE NOT by_host AND value NOT IN (SELECT value FROM listed)) USING (kind, value)
)
SELECT
    file,
    line,
    observed,
    kind,
    value,
    CASE WHEN recorded.match = 'related' AND first_seen IS NOT NULL THEN 'exact' ELSE recorded.match END AS match,
    first_seen,
    last_seen,
    coalesce(active, false) AS active,
    verdict,
    malware_family,
    time,
    client,
    event,
    found_at,
    CASE WHEN active IS NULL THEN 'not_listed' ELSE inactive_reason END AS inactive_reason,
    family,
    family_source,
    labels,
    confidence,
    tlp,
    event_time,
    feeds,
    shared_family
FROM recorded
LEFT JOIN _as_hits('candidates') USING (kind, value, by_host)
