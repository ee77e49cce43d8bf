CREATE TABLE new_ids AS FROM changed_ids;
CREATE VIEW id_days AS FROM _stix_id_days UNION ALL FROM new_ids;

-- A new version, marking or link reaches every value that its id has named.
CREATE TABLE touched_ids AS
SELECT id_hash FROM id_days SEMI JOIN new_ids USING (id_hash) GROUP BY id_hash HAVING min(stamp) < max(stamp)
UNION
SELECT hash(stix_id) FROM relinked WHERE stix_id IS NOT NULL;

SELECT DISTINCT feed_date FROM id_days SEMI JOIN touched_ids USING (id_hash);
