-- Not hash(), which may differ in another DuckDB. Two ids with one hash only cause more days to be read.
CREATE MACRO id_hash(stix_id) AS md5_number_lower(stix_id);

CREATE VIEW changed_ids AS
SELECT id_hash(id) AS id_hash, feed_date, stamp
FROM (
    SELECT _object_id(stix_id, membership, value) AS id, feed_date, _stamp(modified, revoked) AS stamp
    FROM changed_listings
    UNION ALL
    SELECT stix_id, feed_date, _stamp(modified, revoked) FROM changed_stix_links WHERE type = 'indicator'
    UNION ALL
    SELECT DISTINCT unnest(marking_refs), feed_date, NULL FROM changed_listings
)
WHERE id IS NOT NULL;
