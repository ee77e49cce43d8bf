-- The rows that a changed name or key decides, of the days that are otherwise as they were.
INSERT INTO changed_values
WITH standing AS NOT MATERIALIZED (FROM _indicator_summary WHERE first_seen IN (SELECT unnest($days::DATE[]))),
names AS (SELECT name FROM changed WHERE name IS NOT NULL),
keys AS (SELECT key FROM changed WHERE key IS NOT NULL)
SELECT first_seen, sort_key, kind, value
FROM standing
SEMI JOIN (SELECT unnest(_sort_keys(key)) AS sort_key FROM keys) USING (sort_key)
SEMI JOIN keys ON key = coalesce(canonical_url, host, value)
UNION
SELECT first_seen, sort_key, kind, value FROM standing SEMI JOIN names ON name = _question(kind, value, host)
UNION
SELECT first_seen, sort_key, kind, value FROM standing SEMI JOIN names ON name = file_hash
