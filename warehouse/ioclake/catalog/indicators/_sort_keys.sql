-- Every sort_key under which a row can stand whose coalesce(canonical_url, host, value) is this key.
-- A join on them lets a scan of _indicator_summary skip most row groups.
CREATE MACRO _sort_keys(key) AS
[' ', '/', '#' || left(key, 6), key, trim(regexp_extract(key, '^(?:[^/]*://)?(\[[^\]]*\]|[^/:]*)', 1), '[]')];
