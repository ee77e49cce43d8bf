SELECT feed, marking_id, min(feed_date) AS first_seen, max(feed_date) AS last_seen
FROM (SELECT feed, feed_date, unnest(marking_refs) AS marking_id FROM _stix_links)
WHERE (feed, marking_id) NOT IN (SELECT (feed, stix_id) FROM _markings WHERE defines)
GROUP BY feed, marking_id
