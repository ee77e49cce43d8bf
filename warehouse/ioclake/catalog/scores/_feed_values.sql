WITH listed AS (
    SELECT
        feed,
        kind,
        value,
        min(feed_date) AS first_day,
        bool_or(NOT revoked AND overruled_on IS NULL) AS stands,
        bool_or(revoked OR coalesce(by_revocation, false)) AS was_revoked
    FROM _holdings
    -- What was imported under one of the service's days did not come from the service.
    WHERE (downloaded OR NOT of_service) AND membership IS DISTINCT FROM 'left'
    GROUP BY feed, kind, value
),
seen AS (SELECT DISTINCT kind, value FROM _sightings WHERE match <> 'host')
SELECT
    feed,
    coalesce(file_id, canonical_url, host, value) AS subject,
    min(first_day) AS first_day,
    bool_or(was_revoked) AND NOT bool_or(stands) AS revoked,
    count(verdict) > 0 AS judged,
    bool_or(verdict IS NOT DISTINCT FROM 'benign') AS benign,
    bool_or(suppressed) AS suppressed,
    -- A file that was seen under one hash was seen for every feed that lists it under another.
    bool_or(bool_or(seen.value IS NOT NULL AND NOT _indicators.suppressed))
        OVER (PARTITION BY coalesce(file_id, canonical_url, host, value)) AS sighted
FROM listed
JOIN _indicators USING (kind, value)
LEFT JOIN seen USING (kind, value)
GROUP BY feed, coalesce(file_id, canonical_url, host, value)
