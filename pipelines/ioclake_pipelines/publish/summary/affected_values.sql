CREATE TABLE affected AS
SELECT value FROM changed_listings
UNION
SELECT value FROM listings WHERE hash(_object_id(stix_id, membership, value)) IN (FROM touched_ids)
UNION
SELECT value FROM listings WHERE membership IS NOT NULL AND hash(stix_id) IN (FROM touched_ids)
UNION
SELECT value FROM (SELECT value, unnest(marking_refs) AS stix_id FROM listings) SEMI JOIN relinked USING (stix_id);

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
