-- For each day on which values were first seen: how many, and a digest of which stored rows they are.
SELECT first_seen, count(*), sum(hash(parse_filename(layer), row_id))
FROM read_parquet([{files}], filename = 'layer', hive_partitioning = false)
ANTI JOIN _superseded_rows USING (row_id)
GROUP BY first_seen
ORDER BY first_seen
