-- Two ranges overlap only if one holds the other's first address.
CREATE MACRO _touches_private(cidr) AS _is_private(split_part(cidr, '/', 1)) OR list_bool_or([
    xor(_address_number(start), _address_number(split_part(cidr, '/', 1)))
        >> (CASE WHEN contains(cidr, ':') THEN 128 ELSE 32 END - split_part(cidr, '/', 2)::INTEGER)::UHUGEINT = 0
    FOR start IN [
        '10.0.0.0', '100.64.0.0', '127.0.0.0', '169.254.0.0', '172.16.0.0', '192.168.0.0', '198.18.0.0', '224.0.0.0',
        'fc00::', 'fe80::', 'ff00::'
    ]
    IF contains(start, ':') = contains(cidr, ':')
]);
