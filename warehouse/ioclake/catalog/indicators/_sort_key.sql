-- _indicator_summary is sorted by this, so one scan that skips most row groups finds hashes and hosts alike.
-- SQL cannot turn an international name into its host. Such values, and URLs with no host, share the sort_key ' '.
CREATE MACRO _sort_key(kind, value, host) AS CASE
    WHEN _endpoint(kind) = 'file' THEN '#' || left(value, 6)
    WHEN kind = 'range' THEN '/'
    WHEN host IS NULL OR regexp_matches(value, '^[^/]*[/\\]*[^/]*[^ -$&-~]') THEN ' '
    ELSE host
END;
