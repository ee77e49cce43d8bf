-- MISP refuses any other domain, a wildcard too.
strlen(wire_value) <= 65535 AND (kind <> 'domain' OR regexp_full_match(wire_value, '[a-z0-9._-]+\.[a-z0-9-]{2,}'))
