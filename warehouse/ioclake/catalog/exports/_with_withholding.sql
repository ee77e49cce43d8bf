-- The rows of the table named `candidates`, which has the columns of _indicators, each with its reason or NULL.
CREATE MACRO _with_withholding(candidates) AS TABLE
SELECT
    *,
    CASE
        WHEN suppressed THEN 'suppressed'
        WHEN revoked THEN 'revoked'
        WHEN valid_from > now() THEN 'not_started'
        WHEN NOT active THEN 'expired'
        WHEN kind <> 'url' AND value IN (md5(''), sha1(''), sha256(''),
            'cf83e1357eefb8bdf1542850d66d8007d620e4050b5715dc83f4a921d36ce9ce'
            || '47d0d13c5d85f2b0ff8318d2877eec2f63b931bd47417a81a538327af927da3e'
        ) THEN 'empty_file'
        -- A proxy could match `/index.php` on any site. A UNC path does name its server.
        WHEN kind = 'url' AND host IS NULL AND NOT regexp_matches(value, '^\\\\\w') THEN 'no_host'
        WHEN private AND _is_private(coalesce(host, rtrim(lower(regexp_extract(value, '^\\\\([^\\/@:]+)', 1)), '.')))
            THEN 'private'
        -- A hash names one file, whatever else its pattern asks for.
        WHEN conditional AND _endpoint(kind) <> 'file' THEN 'conditional'
        WHEN _labelled_benign(labels) THEN 'benign'
        -- A day's package arrives after that day, so it is newer than an answer of the same day.
        WHEN verdict = 'benign' AND _utc_day(answered_at) > last_seen THEN 'benign'
        -- Last, so that `export --max-tlp red` lets through nothing that another reason holds back.
        WHEN tlp = 'red' THEN 'tlp'
    END AS reason
FROM query_table(candidates);
