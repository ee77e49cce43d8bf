-- The feed's own families: the service is asked about the newest first, so by its answers every family would grow.
WITH listed AS (SELECT *, feed_family AS named FROM _indicator_summary),
files AS NOT MATERIALIZED (FROM _indicator_status('listed', '_enrichment_state') WHERE NOT revoked),
-- A file is new once, whatever its hashes.
news AS (
    SELECT arg_min(named, (first_seen, value)) AS family, min(first_seen) AS first_seen, bool_or(_may_leave('brief', tlp)) AS shown
    FROM files
    -- Only the recent ones, since grouping all of history would take much memory.
    WHERE coalesce(file_id, value) IN (
        SELECT coalesce(file_id, value) FROM files WHERE named IS NOT NULL AND first_seen > getvariable('last_day') - 14
    )
    GROUP BY coalesce(file_id, value)
),
weeks AS (
    SELECT
        family,
        count(*) FILTER (first_seen IN (FROM compared_days)) AS recent,
        count(*) FILTER (first_seen + 7 IN (FROM compared_days)) AS earlier
    FROM news
    WHERE family IS NOT NULL
    GROUP BY family
    HAVING bool_or(shown)
)
FROM (FROM weeks WHERE recent + earlier > 0 ORDER BY abs(recent - earlier) DESC, family LIMIT 9)
ORDER BY recent - earlier DESC, family
