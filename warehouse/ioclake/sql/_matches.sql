-- Each row of the table named `asked`, which has the columns of _spelling, as the struct `sighting`,
-- beside each history that it matches.
-- A scan is joined on the column that its file is sorted by: DuckDB hands it the keys, and it skips most row groups.
-- With no key at all it skips nothing, so it gets at least a space.
CREATE MACRO _matches(asked, with_hosts) AS TABLE
WITH wanted AS MATERIALIZED (SELECT DISTINCT hash, host, url, is_host, written FROM query_table(asked)),
hashes AS MATERIALIZED (
    SELECT hash, hash AS value FROM wanted WHERE hash IS NOT NULL
    UNION ALL
    SELECT hash, alias FROM _aliases SEMI JOIN (SELECT coalesce(hash, ' ') AS hash FROM wanted) USING (hash)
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
shelves AS (
    SELECT _shelf('sha256', value, NULL) AS shelf FROM hashes
    UNION ALL
    SELECT unnest([host, ' ']) FROM wanted WHERE hash IS NULL
),
filed AS (
    SELECT
        *,
        unnest(
            CASE
                WHEN kind = 'url' THEN [
                    'value ' || value,
                    'url ' || canonical_url,
                    'path ' || CASE WHEN host IS NOT NULL THEN string_split(canonical_url, '?')[1] END,
                    'on ' || host
                ]
                ELSE ['value ' || value, 'host ' || host]
            END
        ) AS key
    FROM _histories
    SEMI JOIN shelves USING (shelf)
)
SELECT
    filed.* EXCLUDE (key),
    {'hash': hash, 'host': keys.host, 'url': url, 'is_host': is_host} AS sighting,
    match,
    list_position(['exact', 'alias', 'path', 'host'], match) AS grade
FROM keys
JOIN filed USING (key)
QUALIFY row_number() OVER (PARTITION BY hash, keys.host, url, is_host, kind, value ORDER BY grade) = 1;
