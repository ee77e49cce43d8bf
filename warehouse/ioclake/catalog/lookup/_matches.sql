-- Each row of the table named `asked`, which has the columns of _canonicalize, as the struct `observable`,
-- beside each row of the summary that it matches. _described names the grades.
-- Planning takes most of a look-up's time, and every step adds to it. So there are few, and each does much.
-- A scan is joined on the column that its file is sorted by: DuckDB hands it the keys, and it skips most of the file.
-- No SEMI or ANTI joins, here or in _described: DuckDB 1.4 refuses them in lookup(column).
CREATE MACRO _matches(asked, with_hosts) AS TABLE
WITH names AS MATERIALIZED (
    SELECT
        {'hash': hash, 'host': wanted.host, 'url': url, 'is_host': is_host} AS observable,
        written,
        name,
        known.*,
        verdict IS NOT DISTINCT FROM 'benign' AS benign
    FROM _report_index AS known
    RIGHT JOIN (
        SELECT *, unnest(list_concat([coalesce(hash, host, ' '), coalesce(url, ' ')], _parents(host))) AS name
        FROM (SELECT DISTINCT hash, host, url, is_host, written FROM query_table(asked))
    ) AS wanted ON key = name
),
-- What to seek, and where. Each name gives a sort_key, since with none at all the scan would skip nothing.
-- A catalog file forgets MATERIALIZED. DISTINCT keeps DuckDB from planning this again at each use. It stands apart
-- from the unnest, beside which it would compare only the first of the struct's fields.
keys AS MATERIALIZED (SELECT DISTINCT * FROM (
    SELECT observable, written, unnest(
        CASE
            WHEN name = observable.hash THEN [
                {
                    'key': 'value ' || other,
                    'sort_key': _sort_key('sha256', other, NULL),
                    'grade': CASE WHEN other = name THEN 1 ELSE 2 END
                }
                FOR other IN coalesce(hashes, [name])
            ]
            WHEN observable.hash IS NOT NULL THEN NULL
            WHEN name IN (observable.url, ' ') THEN [
                ('url ' || name, ' ', 1),
                ('value ' || written, ' ', 1),
                ('path ' || CASE WHEN NOT observable.is_host THEN string_split(name, '?')[1] END, ' ', 3)
            ]
            -- A host that the service calls benign is shared: what is on it, or under it, is not alike.
            WHEN name <> observable.host THEN
                CASE WHEN NOT benign THEN [('host ' || name, name, 5), ('host *.' || name, '*.' || name, 5)] END
            WHEN observable.is_host THEN
                [('host ' || name, name, 1), (CASE WHEN with_hosts AND NOT benign THEN 'on ' || name END, name, 4)]
            ELSE [(CASE WHEN NOT benign THEN 'host ' || name END, name, 4)]
        END,
        recursive := true
    )
    FROM names
)),
-- A value is filed under each key by which it can be found, and joined to the wanted keys all at once.
-- _canonicalize leaves an international name percent-encoded, so such a value is filed under that name too.
filed AS (
    SELECT listed.*, unnest(flatten([
        CASE WHEN kind = 'url' THEN [
            'value ' || value,
            'url ' || coalesce(replace(canonical_url, host, name), canonical_url),
            'path ' || string_split(replace(canonical_url, host, name), '?')[1],
            'on ' || name
        ] ELSE ['value ' || value, 'host ' || name] END
        FOR name IN CASE WHEN sort_key = ' ' THEN list_prepend(host, [
            replace(url_encode(spelling), '%2A', '*')
            FOR spelling IN regexp_extract_all(
                _ascii_lower(value) || ' ' || lower(value), '(?:^| )(?:[^/ ]*//)?(?:[^/ ]*@)?([^/:?# ]*)', 1
            )
        ]) ELSE [host] END
    ])) AS key
    FROM _indicator_summary AS listed
    JOIN (
        SELECT sort_key, bool_or(sort_key <> ' ' OR written IS NOT NULL) AS whole FROM keys GROUP BY sort_key
    ) USING (sort_key)
    -- Of the shared sort_key, only the wanted hosts matter, unless a value is sought as it was written.
    WHERE whole OR host IN (SELECT sort_key FROM keys)
)
FROM (
    SELECT observable, grade, filed.* EXCLUDE (key)
    FROM keys
    JOIN filed USING (key)
    -- With kind in it, DuckDB runs this slow test on what is found, and not on all that is sought.
    WHERE CASE WHEN grade = 5 AND kind = 'domain' THEN NOT _crosses_suffix(observable.host, ltrim(key[6:], '*.')) ELSE true END
    UNION ALL BY NAME
    SELECT observable, CASE WHEN observable.url = value THEN 1 ELSE 5 END AS grade, ranges.* EXCLUDE (first, rest)
    FROM (
        SELECT
            *,
            _address_number(split_part(value, '/', 1)) AS first,
            ~0::UHUGEINT >> (96 * (':' NOT IN value)::INTEGER + try_cast(split_part(value, '/', 2) AS INTEGER))::UHUGEINT AS rest
        FROM _indicator_summary
        WHERE sort_key = '/'
    ) AS ranges
    JOIN (
        SELECT observable, _address_number(name) AS number
        FROM names
        WHERE name = observable.host AND NOT _is_private(name)
            AND regexp_full_match(name || '.', '(::ffff:)?((25[0-5]|2[0-4]\d|1?\d?\d)\.){4}|([0-9a-f]{0,4}:){2,7}[0-9a-f]{0,4}\.')
    -- An IPv4 address has a number under 2^32, which no IPv6 range is to hold.
    ) ON number BETWEEN greatest(first, (':' IN value)::UHUGEINT << 32) AND first | rest
    UNION ALL BY NAME
    SELECT
        observable, 6 AS grade, kind, value, host, canonical_url,
        0 AS days_listed, false AS revoked, false AS conditional, []::VARCHAR[] AS labels,
        verdict AS flagged_verdict, answered_at AS flagged_at
    FROM names
    WHERE verdict <> 'benign' AND name IN (observable.hash, observable.host, observable.url)
)
-- Each value once, at its best grade. So one that is listed, under any hash or spelling, is not related too.
WINDOW alike AS (PARTITION BY observable, coalesce(canonical_url, host) ORDER BY grade, value)
QUALIFY grade = first_value(grade) OVER alike AND value IS DISTINCT FROM lag(value) OVER alike;
