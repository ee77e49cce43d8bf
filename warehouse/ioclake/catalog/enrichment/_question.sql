CREATE MACRO _question(kind, value, host) AS CASE WHEN kind = 'domain' THEN host ELSE value END;
