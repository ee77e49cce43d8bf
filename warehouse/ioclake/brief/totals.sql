SELECT
    getvariable('last_day') AS last_day,
    getvariable('new_since') AS new_since,
    count(*) AS indicators,
    count(*) FILTER (active) AS active,
    count(*) FILTER (first_seen >= getvariable('new_since')) AS new,
    count(*) FILTER (last_seen >= getvariable('new_since')) AS listed,
    count(*) FILTER (enrichment = 'answered') AS answered,
    count(*) FILTER (verdict = 'malicious') AS malicious,
    count(*) FILTER (_endpoint(kind) = 'file') AS hashes,
    count(*) FILTER (_endpoint(kind) = 'file' AND enrichment = 'answered') AS answered_hashes,
    count(family) FILTER (active) AS named,
    count(host) FILTER (active) AS hosted,
    count(host) FILTER (active AND host IN (SELECT host FROM placed)) AS placed,
    count(*) FILTER (reason IS NULL) AS exported,
    (SELECT count(*) FROM compared_days) AS compared_days,
    (SELECT _utc_day(max(found_at)) FROM _sightings) AS last_sighting,
    (SELECT count(*) FROM feed_days WHERE status = 'lost') AS lost
FROM _export_eligibility
