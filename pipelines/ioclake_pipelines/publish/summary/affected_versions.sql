CREATE TABLE affected_versions AS
FROM _versions WHERE stix_id IN (SELECT _object_id(stix_id, membership, value) FROM affected_listings);

CREATE OR REPLACE VIEW _versions AS FROM affected_versions;
CREATE OR REPLACE VIEW listings AS FROM affected_listings;
