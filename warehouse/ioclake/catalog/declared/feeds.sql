SELECT
    unnest(_feeds()) AS feed,
    'service' AS way,
    NULL::VARCHAR AS address,
    24 * 60 AS every_minutes,
    NULL::VARCHAR AS tlp,
    true AS export,
    NULL::INTEGER AS lifetime_days,
    false AS rolling,
    []::VARCHAR[] AS "columns",
    NULL::TIMESTAMPTZ AS recorded_at
UNION ALL
-- An entry with no way removes the feed.
SELECT feed, way, address, every_minutes, tlp, export, lifetime_days, rolling, "columns", recorded_at
FROM _feed_log
QUALIFY row_number() OVER (PARTITION BY feed ORDER BY sequence DESC) = 1 AND way IS NOT NULL
