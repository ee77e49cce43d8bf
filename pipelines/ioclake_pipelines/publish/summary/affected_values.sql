CREATE TABLE affected AS
SELECT value FROM changed_listings
UNION
-- A new version of an id that was ever revoked reaches every value that the id has named.
SELECT value
FROM listings
WHERE stix_id IN (
    SELECT stix_id FROM changed_stix_objects WHERE id_hash(stix_id) IN (SELECT id_hash FROM revoked_ids)
);

CREATE TABLE replaced AS
SELECT row_id, first_seen, last_seen, days_listed
FROM _summary_layers
SEMI JOIN affected USING (value)
ANTI JOIN _superseded_rows USING (row_id);

-- The days that may list an affected value.
SELECT feed_date FROM changed_listings
UNION
SELECT first_seen + unnest(if(has_more, range(last_seen - first_seen + 1), [0, last_seen - first_seen]))::INTEGER
FROM (SELECT DISTINCT first_seen, last_seen, days_listed > 2 AS has_more FROM replaced);
