-- Not hash(), which may differ in another DuckDB. Two ids with one hash only cause more days to be read.
CREATE MACRO id_hash(stix_id) AS md5_number_lower(stix_id);

CREATE VIEW changed_ids AS
SELECT id_hash(stix_id) AS id_hash, feed_date, revoked
FROM changed_stix_objects
WHERE type = 'indicator' AND stix_id IS NOT NULL;
