-- The hosts that may be in a range, all of whose addresses start with the prefix, and whether the service flags each.
-- With them, every listed range.
SELECT host, bool_or(flagged)
FROM (
    SELECT host, false AS flagged
    FROM _indicator_summary
    WHERE sort_key BETWEEN getvariable('prefix') AND getvariable('prefix') || 'g' OR sort_key = ' '
    UNION ALL
    SELECT value, false FROM _indicator_summary WHERE sort_key = '/'
    UNION ALL
    SELECT host, true FROM _flagged WHERE starts_with(key, getvariable('prefix')) AND kind IN ('ipv4', 'ipv6')
)
WHERE regexp_full_match(host, '((\d+\.){3}\d+|[0-9a-f]*:[0-9a-f:.]+)(/\d+)?')
GROUP BY host
