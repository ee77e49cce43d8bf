-- Such a range would make a hit of most lines in a log.
CREATE MACRO _is_too_wide(cidr) AS
    try_cast(split_part(cidr, '/', 2) AS INTEGER) < CASE WHEN ':' IN cidr THEN 16 ELSE 8 END;
