-- Finds the values whose history the added days can change, then narrows the views that _indicator_summary_on reads to those.
CREATE TABLE versions AS
SELECT feed_date, stix_id, type, modified, revoked
FROM stix_objects
SEMI JOIN (SELECT stix_id FROM stix_objects WHERE revoked) USING (stix_id);

CREATE TABLE affected AS
SELECT value FROM added_listings
UNION
-- A new version of an id that was ever revoked reaches every value that the id has named.
SELECT value
FROM listings
SEMI JOIN (FROM versions SEMI JOIN added_stix_objects USING (stix_id)) USING (feed_date, stix_id);

CREATE TABLE affected_listings AS
SELECT * EXCLUDE (name) FROM listings SEMI JOIN affected USING (value);

CREATE OR REPLACE VIEW listings AS FROM affected_listings;
CREATE OR REPLACE VIEW stix_objects AS FROM versions;
