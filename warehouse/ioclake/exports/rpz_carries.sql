-- A resolver refuses the whole zone for one bad name.
regexp_full_match(wire_value, '(\*\.)?([a-z0-9_-]{{1,63}}\.)+[a-z0-9_-]{{1,63}}') AND strlen(wire_value) <= {longest}
-- Under a last label such as rpz-client-ip, a name would be a rule of another sort.
AND NOT regexp_matches(wire_value, '\.rpz-[^.]*$')
