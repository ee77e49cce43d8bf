-- The widest ranges that real blocklists name are an IPv4 /10, and an IPv6 /19, which is all that one provider gets.
CREATE MACRO _is_vital_range(cidr) AS regexp_matches(cidr, '/\d$|:.*/1[0-8]$') OR [
    list_bool_or([resolver >> block.spare = block.first >> block.spare FOR resolver IN _resolver_numbers()])
    FOR block IN [_address_block(cidr)]
][1];

-- Names match exactly, never by suffix: popular sites such as duckdns.org have tenants.
-- In the Public Suffix List, `*.ck` makes each name under ck a suffix, and `!www.ck` is an exception.
CREATE MACRO _is_protected(site) AS coalesce(
    CASE
        WHEN site IN (FROM _unprotected) THEN false
        WHEN contains(site, '/') THEN _is_vital_range(site) OR site IN (FROM _ranges_over_suppressed)
        WHEN regexp_replace(site, '^(\*\.|::ffff:)?(www\.)?', '') IN (FROM _vital) THEN true
        WHEN '!' || ltrim(site, '*.') IN (FROM _vital WHERE entry < '#') THEN false
        ELSE regexp_replace(site, '^(\*\.)?[^.]*', '*') IN (FROM _vital WHERE entry < '+' UNION ALL SELECT '*')
            AND contains(site, '.')
    END,
    false
);
