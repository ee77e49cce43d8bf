SELECT * EXCLUDE (canonical_url, file_hash, valid_from, private)
FROM _indicators
