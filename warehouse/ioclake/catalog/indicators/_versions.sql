SELECT feed, feed_date, _object_id(stix_id, membership, value) AS stix_id, created, modified, revoked, value
FROM listings
UNION ALL
SELECT feed, feed_date, stix_id, created, modified, revoked, value FROM _stix_links WHERE type = 'indicator'
