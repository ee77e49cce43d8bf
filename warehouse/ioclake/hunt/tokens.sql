CREATE MACRO _is_name(token) AS contains(token, '.') AND token[-1] > '9';

-- The last two labels, which a name shares with every domain that it is under.
CREATE MACRO _tail(name) AS hash(string_split(name, '.')[-2:]);

CREATE MACRO _short(hash) AS (hash >> 32)::UINTEGER;
