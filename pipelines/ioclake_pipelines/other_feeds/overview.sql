-- The state here is that of the service's feeds. Another's comes from its last fetch.
WITH days AS (
    SELECT feed, count(*) FILTER (status IN ('missing', 'failed')) AS gaps, count(*) FILTER (status = 'loaded') AS loaded
    FROM feed_days
    GROUP BY feed
)
SELECT
    feed,
    way,
    CASE WHEN gaps IS NULL THEN 'off' WHEN loaded = 0 THEN 'new' WHEN gaps > 0 THEN 'gaps' ELSE 'ok' END AS state,
    NULL::TIMESTAMPTZ AS fetched_at,
    NULL::VARCHAR AS problem,
    feeds.* EXCLUDE (feed, way),
    feed_scores.* EXCLUDE (feed)
FROM feeds
LEFT JOIN days USING (feed)
LEFT JOIN feed_scores USING (feed)
ORDER BY way <> 'service', feed
