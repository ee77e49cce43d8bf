-- Leaves a DuckDB instance as it was when it started: an empty database, and none of the settings that work changes.
ATTACH ':memory:' AS spare; USE spare; DETACH memory;
ATTACH ':memory:' AS memory; USE memory; DETACH spare;
RESET memory_limit; RESET threads; RESET preserve_insertion_order; RESET disabled_optimizers;
-- Turning this cache off empties it. An idle instance would otherwise keep all that it has read from S3.
SET enable_external_file_cache = false; RESET enable_external_file_cache;
