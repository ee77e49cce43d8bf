CREATE TABLE affected_listings AS SELECT * EXCLUDE (name) FROM listings SEMI JOIN affected USING (value);
CREATE OR REPLACE VIEW listings AS FROM affected_listings;

-- The days with a version that may decide whether one of them is revoked.
SELECT DISTINCT feed_date FROM revoked_ids WHERE id_hash IN (SELECT id_hash(stix_id) FROM affected_listings);
