-- One object may list an MD5 beside a SHA-1, and another that SHA-1 beside a SHA-256. Few files have no SHA-256.
SELECT hash, better
FROM middle_hashes
LEFT JOIN (
    SELECT value AS hash, file_hash AS better FROM _summary_layers ANTI JOIN _superseded_rows USING (row_id)
) USING (hash)
