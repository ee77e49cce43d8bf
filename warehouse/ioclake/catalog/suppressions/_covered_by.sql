-- For the table named `rules`, which has the columns of `suppressions`: each key, and a rule that covers it.
-- Ranges, wildcards and hosts reach the values that are listed or related.
-- Each LIMIT is 0 where no rule needs that scan, and else NULL. DuckDB would read it all to join it to nothing.
CREATE MACRO _covered_by(rules) AS TABLE
WITH given AS MATERIALIZED (
    SELECT key, scope, struct_pack(key, value, reason, set_name, recorded_at, until) AS rule FROM query_table(rules)
),
located AS NOT MATERIALIZED (
    SELECT
        coalesce(canonical_url, host, CASE WHEN kind = 'range' THEN value END) AS key,
        -- A range stands for itself here. A UNC path names a server, but has no host.
        coalesce(host, CASE WHEN kind = 'range' THEN value END, lower(regexp_extract(canonical_url, '^\\\\([^\\/@:]+)', 1))) AS host
    FROM _indicator_summary
    UNION ALL
    SELECT key, host FROM _flagged
),
names AS (
    SELECT DISTINCT host
    FROM (SELECT host FROM located LIMIT (SELECT CASE WHEN count(*) = 0 THEN 0 END FROM given WHERE scope = 'wildcard'))
),
addresses AS (
    SELECT DISTINCT host
    FROM (SELECT host FROM located LIMIT (SELECT CASE WHEN count(*) = 0 THEN 0 END FROM given WHERE scope = 'range'))
    WHERE regexp_full_match(host, '((::ffff:)?\d{1,3}(\.\d{1,3}){3}|[0-9a-f]*:[0-9a-f:]+)(/\d+)?')
),
-- An address is in a range if the two agree but for the range's last bits. So there is one try for each size of range.
ranges AS MATERIALIZED (
    SELECT
        NOT contains(key, ':') AS is_ipv4,
        (CASE WHEN is_ipv4 THEN 32 ELSE 128 END - split_part(key, '/', 2)::INTEGER)::UHUGEINT AS last_bits,
        _address_number(split_part(key, '/', 1)) >> last_bits AS prefix,
        rule
    FROM given
    WHERE scope = 'range'
),
-- A listed range is covered by one that holds all of it.
prefixes AS (
    SELECT host, is_ipv4, last_bits, number >> last_bits AS prefix
    FROM (
        SELECT
            host,
            contains(host, '.') AS is_ipv4,
            _address_number(split_part(host, '/', 1)) AS number,
            (CASE WHEN is_ipv4 THEN 32 ELSE 128 END) - TRY_CAST(split_part(host, '/', 2) AS INTEGER) AS own_bits
        FROM addresses
    )
    JOIN (SELECT DISTINCT is_ipv4, last_bits FROM ranges) USING (is_ipv4)
    WHERE coalesce(own_bits, 0) <= last_bits::INTEGER
),
under_wildcards AS MATERIALIZED (
    SELECT host, host[strpos(host, '.') + 1:] AS parent, domain, rule
    FROM (SELECT host, unnest(_domains_of(host)) AS domain FROM names)
    JOIN (SELECT key[3:] AS domain, rule FROM given WHERE scope = 'wildcard') USING (domain)
),
-- Lists of popular sites name github.io and its like, whose tenants are strangers. Names with one parent share a test.
tenancies AS (
    FROM (SELECT DISTINCT parent, domain FROM under_wildcards WHERE rule.set_name IS NOT NULL AND host <> domain)
    WHERE _crosses_suffix('*.' || parent, domain)
),
hosts AS MATERIALIZED (
    SELECT key AS host, rule FROM given WHERE scope = 'host'
    UNION ALL
    SELECT host, rule
    FROM under_wildcards AS under
    ANTI JOIN tenancies
        ON under.parent = tenancies.parent AND under.domain = tenancies.domain AND rule.set_name IS NOT NULL
    UNION ALL
    SELECT host, rule FROM prefixes JOIN ranges USING (is_ipv4, last_bits, prefix)
),
reported AS NOT MATERIALIZED (SELECT key AS hash, hashes FROM _report_index),
paired AS NOT MATERIALIZED (
    SELECT value, file_hash
    FROM _indicator_summary
    WHERE file_hash IS NOT NULL
    LIMIT (SELECT CASE WHEN count(*) = 0 THEN 0 END FROM given WHERE scope = 'file')
),
-- A feed ties each hash to the best one beside it, and a report may name others on either side of that.
typed AS (SELECT key AS hash, rule FROM given WHERE scope = 'file'),
aliased AS MATERIALIZED (FROM typed UNION SELECT unnest(hashes), rule FROM reported JOIN typed USING (hash)),
best AS MATERIALIZED (
    FROM aliased
    UNION
    SELECT file_hash, rule FROM paired JOIN aliased ON hash = value
),
files AS MATERIALIZED (FROM best UNION SELECT unnest(hashes), rule FROM reported JOIN best USING (hash))
SELECT key, rule FROM given WHERE scope IS NULL OR scope = 'value'
UNION ALL
SELECT key, rule FROM (FROM located LIMIT (SELECT CASE WHEN count(*) = 0 THEN 0 END FROM hosts)) JOIN hosts USING (host)
UNION ALL
FROM files
UNION ALL
SELECT value, rule FROM paired JOIN files ON hash = file_hash;
