-- Each row of the table named `asked`, which has the columns of _canonicalize, as the struct `observable`,
-- beside each history that it matches.
-- A scan is joined on the column that its file is sorted by: DuckDB hands it the keys, and it skips most row groups.
-- With no key at all it skips nothing, so it gets at least a space.
-- No SEMI or ANTI joins, here or in _found: DuckDB 1.4 refuses them in lookup(column).
CREATE MACRO _matches(asked, with_hosts) AS TABLE
WITH wanted AS MATERIALIZED (SELECT DISTINCT hash, host, url, is_host, written FROM query_table(asked)),
parents AS MATERIALIZED (
    SELECT *, unnest(flatten([[parent, '*.' || parent] FOR parent IN _parents(host)])) AS parent
    FROM wanted
    WHERE NOT regexp_matches(host, '\.\d+$')
),
flagged AS MATERIALIZED (
    FROM _flagged JOIN (SELECT DISTINCT unnest([hash, host, url, ' ']) AS key FROM wanted) USING (key)
),
hashes AS MATERIALIZED (
    SELECT hash, hash AS value FROM wanted WHERE hash IS NOT NULL
    UNION ALL
    SELECT hash, alias FROM _aliases JOIN (SELECT DISTINCT coalesce(hash, ' ') AS hash FROM wanted) USING (hash)
    UNION ALL
    SELECT value, unnest(hashes) FROM flagged
),
-- A value is filed under each key by which it can be found, and joined to the wanted keys all at once.
keys AS MATERIALIZED (
    SELECT wanted.*, unnest(
        [
            {'key': 'url ' || url, 'match': 'exact'},
            {'key': 'value ' || written, 'match': 'exact'},
            {'key': 'path ' || CASE WHEN NOT is_host THEN string_split(url, '?')[1] END, 'match': 'path'},
            {'key': 'host ' || host, 'match': CASE WHEN is_host THEN 'exact' ELSE 'host' END},
            {'key': 'on ' || CASE WHEN is_host AND with_hosts THEN host END, 'match': 'host'},
            {'key': 'flagged ' || coalesce(hash, host), 'match': 'related'},
            {'key': 'flagged ' || url, 'match': 'related'}
        ],
        recursive := true
    )
    FROM wanted
    UNION ALL
    SELECT * EXCLUDE (parent), 'host ' || parent, 'subdomain' FROM parents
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
        UNION ALL
        SELECT parent, true FROM parents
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
    WHERE whole OR host IN (SELECT host FROM wanted UNION ALL SELECT parent FROM parents)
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
    UNION ALL BY NAME
    SELECT
        'flagged ' || key AS key, kind, value, host, canonical_url, false AS revoked, false AS conditional,
        0 AS days_listed, verdict AS flagged_verdict, answered_at AS flagged_at
    FROM flagged
)
SELECT
    filed.* EXCLUDE (key),
    {'hash': hash, 'host': keys.host, 'url': url, 'is_host': is_host} AS observable,
    match,
    list_position(['exact', 'alias', 'path', 'host', 'subdomain', 'related'], match) AS grade
FROM keys
JOIN filed USING (key)
WHERE CASE WHEN match = 'subdomain' THEN NOT _crosses_suffix(keys.host, ltrim(key[6:], '*.')) ELSE true END
QUALIFY row_number() OVER (PARTITION BY hash, keys.host, url, is_host, kind, value ORDER BY grade) = 1
    -- What is listed, under any hash or spelling, is not related.
    AND NOT (match = 'related' AND bool_or(grade <= 2 OR (match = 'host' AND kind <> 'url'))
        OVER (PARTITION BY hash, keys.host, url, is_host, kind = 'url'));
