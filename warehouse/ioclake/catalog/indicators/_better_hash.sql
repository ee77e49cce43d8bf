-- SHA-256, else SHA-1, else MD5, else SHA-512. Of two of one kind, the first.
CREATE MACRO _better_hash(one, other) AS CASE WHEN strlen(other) % 128 > strlen(one) % 128 THEN other ELSE one END;
