-- A digest of each thing that decides some rows: a day's part of the summary, a name that was asked about, or a key.
CREATE TABLE changed_values (first_seen DATE, sort_key VARCHAR, kind VARCHAR, value VARCHAR);
CREATE TABLE stamps AS
SELECT unnest($days::DATE[]) AS day, unnest($eras::INTEGER[]) AS era, unnest($digests::UBIGINT[]) AS digest
-- The last era is written daily, so that its `as_of` says when the table was last brought up to date.
UNION ALL BY NAME SELECT $last::INTEGER AS era, hash($today::DATE) AS digest
UNION ALL BY NAME SELECT value AS name, hash(state) AS digest FROM _enrichment_state AS state
UNION ALL BY NAME SELECT hash AS name, hash(better) AS digest FROM _hash_steps
UNION ALL BY NAME SELECT key, hash(reason) AS digest FROM _suppressed
UNION ALL BY NAME SELECT value AS key FROM _ranges_over_suppressed
