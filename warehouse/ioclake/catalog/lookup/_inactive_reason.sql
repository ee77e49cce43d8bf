CREATE MACRO _inactive_reason(active, suppressed, listed, revoked, valid_from) AS CASE
    WHEN active THEN NULL
    WHEN suppressed THEN 'suppressed'
    WHEN NOT listed THEN 'not_listed'
    WHEN revoked THEN 'revoked'
    WHEN valid_from > now() THEN 'not_started'
    ELSE 'expired'
END;
