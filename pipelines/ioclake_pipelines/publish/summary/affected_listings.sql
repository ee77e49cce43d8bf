CREATE TABLE affected_listings AS SELECT * EXCLUDE (name, properties) FROM listings SEMI JOIN affected USING (value);

-- The days with a version that may overrule one of them.
WITH theirs AS MATERIALIZED (
    FROM id_days WHERE id_hash IN (SELECT hash(_object_id(stix_id, membership, value)) FROM affected_listings)
)
SELECT DISTINCT feed_date
FROM theirs
WHERE id_hash IN (SELECT id_hash FROM theirs GROUP BY id_hash HAVING min(stamp) < max(stamp));
