SELECT kind, value, host, canonical_url, description FROM chosen WHERE exported ORDER BY kind, value
