-- Names match exactly, never by suffix: popular sites such as duckdns.org have tenants.
-- The widest ranges that real blocklists name are an IPv4 /10, and an IPv6 /19, which is all that one provider gets.
CREATE MACRO _is_protected(site) AS coalesce(
    (
        regexp_replace(site, '^(\*\.|::ffff:)?(www\.)?', '') IN (FROM _vital)
        OR (
            '*' || ltrim(site, '*.')[instr(ltrim(site, '*.'), '.'):] IN (FROM _vital)
            AND '!' || ltrim(site, '*.') NOT IN (FROM _vital)
        )
        OR regexp_matches(site, '^\*\.[^.]*$|/\d$|:.*/1[0-8]$')
    )
    AND site NOT IN (FROM _unprotected),
    false
);
