-- An IPv4-mapped address gives the number of its IPv4 address. `::` stands for the groups of zeros that are missing.
CREATE MACRO _address_number(address) AS CASE
    WHEN contains(address, '.') THEN list_reduce(
        [TRY_CAST(octet AS UHUGEINT) FOR octet IN string_split(replace(address, '::ffff:', ''), '.')],
        lambda number, octet: (number << 8) | octet
    )
    ELSE list_reduce(
        [
            TRY_CAST('0x0' || digits AS INTEGER)::UHUGEINT
            FOR digits IN string_split(replace(address, '::', repeat(':', 10 - len(string_split(address, ':')))), ':')
        ],
        lambda number, part: (number << 16) | part
    )
END;
