-- The rows of the table named `candidates`, which has the columns of _indicators, each with its reason or NULL.
CREATE MACRO _with_withholding(candidates) AS TABLE
WITH placed AS (SELECT *, _whole_site(kind, value, host, canonical_url) AS site FROM query_table(candidates))
SELECT
    * EXCLUDE (site),
    CASE
        WHEN suppressed THEN 'suppressed'
        WHEN revoked THEN 'revoked'
        WHEN superseded THEN 'superseded'
        WHEN valid_from > now() THEN 'not_started'
        WHEN NOT active THEN 'expired'
        WHEN NOT exportable THEN 'feed'
        WHEN context THEN 'context'
        WHEN kind <> 'url' AND value IN (md5(''), sha1(''), sha256(''),
            'cf83e1357eefb8bdf1542850d66d8007d620e4050b5715dc83f4a921d36ce9ce'
            || '47d0d13c5d85f2b0ff8318d2877eec2f63b931bd47417a81a538327af927da3e'
        ) THEN 'empty_file'
        -- A proxy could match `/index.php` on any site. A UNC path does name its server.
        WHEN kind = 'url' AND host IS NULL AND NOT regexp_matches(value, '^\\\\\w') THEN 'no_host'
        WHEN private AND kind = 'range' THEN 'private'
        WHEN private AND _is_private(coalesce(host, rtrim(lower(regexp_extract(value, '^\\\\([^\\/@:]+)', 1)), '.')))
            THEN 'private'
        -- A hash names one file, whatever else its pattern asks for.
        WHEN conditional AND _endpoint(kind) <> 'file' THEN 'conditional'
        WHEN _labelled_benign(labels) THEN 'benign'
        -- A site can turn bad after its answer, and a file cannot. A day's package arrives after that day.
        WHEN verdict = 'benign' AND (_endpoint(kind) = 'file' OR _utc_day(answered_at) > last_seen) THEN 'benign'
        WHEN _is_protected(site) AND coalesce(canonical_url, '') NOT IN (FROM _unprotected) THEN 'protected'
        -- Last, so that `export --max-tlp red` lets through nothing that another reason holds back.
        WHEN NOT _may_leave('exports', tlp) THEN 'tlp'
    END AS reason
FROM placed;
