-- The trends end on the newest day that listed anything, so a warehouse of old imports has them too.
SET VARIABLE last_day = (SELECT coalesce(max(last_seen), _today() - 1) FROM _indicator_summary);
-- The service's newest package is yesterday's. What a poll or an import brings today must not hide it.
SET VARIABLE new_since = least(getvariable('last_day'), _today() - 1);

-- The days of the last week that have the same feeds loaded as a week before: a gap must not look like a trend.
CREATE TABLE compared_days AS
WITH loaded AS (
    SELECT feed_date, list(feed ORDER BY feed) AS feeds
    FROM feed_days
    WHERE status = 'loaded'
    GROUP BY feed_date
    HAVING count(doubt) = 0
)
SELECT recent.feed_date
FROM loaded AS recent
JOIN loaded AS earlier ON earlier.feed_date = recent.feed_date - 7 AND earlier.feeds = recent.feeds
WHERE recent.feed_date BETWEEN getvariable('last_day') - 6 AND getvariable('last_day');

CREATE TABLE active_watched AS SELECT watch, kind, value, family, tlp, verdict, first_seen FROM watched WHERE active;

CREATE TABLE placed AS
SELECT host, asn, max(asn_name) AS asn_name
FROM (
    SELECT ip AS host, ip FROM ip_reports
    UNION ALL
    SELECT source, target FROM relations WHERE relation = 'resolves_to'
)
JOIN ip_reports USING (ip)
WHERE asn IS NOT NULL
GROUP BY host, asn;
