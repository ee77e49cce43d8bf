-- Two ids with one hash only cause more days to be read.
CREATE VIEW changed_ids AS
SELECT hash(id) AS id_hash, feed_date, stamp
FROM (
    SELECT _object_id(stix_id, membership, value) AS id, feed_date, _stamp(modified, revoked) AS stamp
    FROM changed_listings
    -- A file's other hashes have the id of its best one.
    WHERE file_hash IS NULL OR membership IS NOT NULL
    UNION ALL
    SELECT stix_id, feed_date, _stamp(modified, revoked) FROM changed_stix_links WHERE type = 'indicator'
    UNION ALL
    SELECT DISTINCT unnest(marking_refs), feed_date, NULL FROM changed_listings
    UNION ALL
    -- Markings and links reach a polled list in STIX by its own ids.
    SELECT stix_id, feed_date, NULL FROM changed_listings WHERE membership IS NOT NULL
)
WHERE id IS NOT NULL;
