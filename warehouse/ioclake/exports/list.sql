SELECT wire_value FROM chosen WHERE exported ORDER BY kind, wire_value
