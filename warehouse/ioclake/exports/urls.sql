SELECT host, value, canonical_url FROM chosen WHERE exported ORDER BY host
