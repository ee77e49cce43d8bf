CREATE MACRO _address_block(cidr) AS {
    'first': _address_number(split_part(cidr, '/', 1)),
    'spare': coalesce(
        CASE WHEN contains(cidr, ':') THEN 128 ELSE 32 END - TRY_CAST(split_part(cidr, '/', 2) AS INTEGER), 0
    )::UHUGEINT
};
