-- A resolver refuses the whole zone for one bad name. The zone's own name is added to each, within DNS's 253 bytes.
regexp_full_match(wire_value, '(\*\.)?([a-z0-9_-]{1,63}\.)+[a-z0-9_-]{1,63}') AND strlen(wire_value) <= 200
-- Under a last label such as rpz-client-ip, a name would be a rule of another sort.
AND NOT regexp_matches(wire_value, '\.rpz-[^.]*$')
-- *.co.uk would block a whole registry.
AND CASE WHEN wire_value LIKE '*.%' THEN NOT _crosses_suffix(wire_value, wire_value[3:]) ELSE true END
