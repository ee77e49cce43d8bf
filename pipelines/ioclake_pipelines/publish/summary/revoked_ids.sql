-- Every day with a version of an id that was ever revoked.
CREATE TABLE revoked_ids AS
WITH changed AS MATERIALIZED (FROM changed_ids),
known AS NOT MATERIALIZED (FROM _stix_id_days UNION ALL FROM changed)
SELECT id_hash, feed_date, id_hash IN (SELECT id_hash FROM changed) AS is_changed
FROM known
SEMI JOIN (SELECT id_hash FROM known WHERE revoked) USING (id_hash);

SELECT DISTINCT feed_date FROM revoked_ids WHERE is_changed;
