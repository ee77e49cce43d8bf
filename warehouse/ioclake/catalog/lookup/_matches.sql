-- Each row of the table named `asked`, which has the columns of _canonicalize, as the struct `observable`,
-- beside each history that it matches.
-- A scan is joined on the column that its file is sorted by: DuckDB hands it the keys, and it skips most row groups.
-- With no key at all it skips nothing, so it gets at least a space.
-- No SEMI or ANTI joins, here or in _found: DuckDB 1.4 refuses them in lookup(column).
CREATE MACRO _matches(asked, with_hosts) AS TABLE
WITH wanted AS MATERIALIZED (SELECT DISTINCT hash, host, url, is_host, written FROM query_table(asked)),
hashes AS MATERIALIZED (
    SELECT hash, hash AS value FROM wanted WHERE hash IS NOT NULL
    UNION ALL
    SELECT hash, alias FROM _aliases JOIN (SELECT DISTINCT coalesce(hash, ' ') AS hash FROM wanted) USING (hash)
),
-- A value is filed under each key by which it can be found, and joined to the wanted keys all at once.
keys AS MATERIALIZED (
    SELECT wanted.*, unnest(
        [
            {'key': 'url ' || url, 'match': 'exact'},
            {'key': 'value ' || written, 'match': 'exact'},
            {'key': 'path ' || CASE WHEN NOT is_host THEN string_split(url, '?')[1] END, 'match': 'path'},
            {'key': 'host ' || host, 'match': CASE WHEN is_host THEN 'exact' ELSE 'host' END},
            {'key': 'on ' || CASE WHEN is_host AND with_hosts THEN host END, 'match': 'host'}
        ],
        recursive := true
    )
    FROM wanted
    UNION ALL
    SELECT hash, NULL, NULL, false, NULL, 'value ' || value, CASE WHEN hash = value THEN 'exact' ELSE 'alias' END
    FROM hashes
),
-- Of the shared sort_key, only the wanted hosts matter, unless a value is sought as it was written.
sort_keys AS (
    SELECT sort_key, bool_or(whole) AS whole
    FROM (
        SELECT _sort_key('sha256', value, NULL) AS sort_key, true AS whole FROM hashes
        UNION ALL
        SELECT unnest([host, ' ']), unnest([true, written IS NOT NULL]) FROM wanted WHERE hash IS NULL
    )
    GROUP BY sort_key
),
near AS (
    SELECT
        * EXCLUDE (whole),
        CASE WHEN sort_key = ' ' AND host IS NOT NULL THEN
            regexp_extract(value, '^(?:[^/]*//)?(?:[^/]*@)?([^/:?#]*)', 1)
        END AS as_listed
    FROM _indicator_summary
    JOIN sort_keys USING (sort_key)
    WHERE whole OR host IN (SELECT host FROM wanted)
),
-- _canonicalize leaves an international name percent-encoded, so such a value is filed under that name too.
named AS (
    SELECT * EXCLUDE (as_listed), unnest(
        CASE
            WHEN as_listed IS NULL THEN [host]
            ELSE [host, url_encode(_ascii_lower(as_listed)), url_encode(lower(as_listed))]
        END
    ) AS name
    FROM near
),
filed AS (
    SELECT
        * EXCLUDE (name, named_url),
        unnest(
            CASE
                WHEN kind = 'url' THEN [
                    'value ' || value,
                    'url ' || named_url,
                    'path ' || CASE WHEN host IS NOT NULL THEN string_split(named_url, '?')[1] END,
                    'on ' || name
                ]
                ELSE ['value ' || value, 'host ' || name]
            END
        ) AS key
    FROM (
        SELECT *, CASE WHEN name <> host THEN replace(canonical_url, host, name) ELSE canonical_url END AS named_url
        FROM named
    )
)
SELECT
    filed.* EXCLUDE (key),
    {'hash': hash, 'host': keys.host, 'url': url, 'is_host': is_host} AS observable,
    match,
    list_position(['exact', 'alias', 'path', 'host'], match) AS grade
FROM keys
JOIN filed USING (key)
QUALIFY row_number() OVER (PARTITION BY hash, keys.host, url, is_host, kind, value ORDER BY grade) = 1;
