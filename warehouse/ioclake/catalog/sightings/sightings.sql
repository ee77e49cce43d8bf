-- A filter on _indicators would still work out the state of every indicator.
WITH sighted AS MATERIALIZED (FROM _indicator_summary JOIN (SELECT DISTINCT kind, value FROM _sighting_log) USING (kind, value))
SELECT
    file,
    line,
    observed,
    _sightings.kind,
    _sightings.value,
    CASE WHEN match = 'related' AND first_seen IS NOT NULL THEN 'exact' ELSE match END AS match,
    first_seen,
    last_seen,
    coalesce(active, false) AS active,
    coalesce(status.verdict, flagged.verdict) AS verdict,
    coalesce(status.malware_family, flagged.malware_family) AS malware_family,
    time,
    client,
    event,
    found_at,
    _inactive_reason(active, suppressed, first_seen IS NOT NULL, revoked, valid_from) AS inactive_reason,
    coalesce(status.family, flagged.malware_family) AS family,
    coalesce(family_source, CASE WHEN flagged.malware_family IS NOT NULL THEN 'service' END) AS family_source,
    labels,
    confidence,
    tlp
FROM _sightings
LEFT JOIN _indicator_status('sighted', '_enrichment_state') AS status USING (kind, value)
LEFT JOIN (SELECT value, verdict, malware_family FROM _flagged) AS flagged
    ON flagged.value = CASE WHEN first_seen IS NULL THEN _sightings.value END
