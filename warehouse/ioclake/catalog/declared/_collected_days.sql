-- What was imported under one of the service's days did not come from the service.
SELECT feed, feed_date FROM feed_days WHERE status = 'loaded' AND source = 'download'
UNION ALL
-- An unchanged list stores nothing, so another feed counts from its first listing on.
SELECT feed, first_day + unnest(generate_series(0, _today() - first_day))::INTEGER
FROM (SELECT feed, min(feed_date) AS first_day FROM listings WHERE NOT list_contains(_feeds(), feed) GROUP BY feed)
