-- The feed's own families: the service is asked about the newest first, so by its answers every family would grow.
WITH weeks AS (
    SELECT
        feed_family AS family,
        count(*) FILTER (first_seen IN (FROM compared_days)) AS recent,
        count(*) FILTER (first_seen + 7 IN (FROM compared_days)) AS earlier
    FROM _indicator_summary
    WHERE first_seen > getvariable('last_day') - 14 AND feed_family IS NOT NULL
        AND NOT revoked AND coalesce(file_hash, value) = value
    GROUP BY feed_family
    HAVING bool_or(_may_leave('brief', tlp))
)
FROM (FROM weeks WHERE recent + earlier > 0 ORDER BY abs(recent - earlier) DESC, family LIMIT 9)
ORDER BY recent - earlier DESC, family
