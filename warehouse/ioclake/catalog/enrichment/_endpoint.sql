CREATE MACRO _endpoint(kind) AS
    CASE WHEN kind IN ('url', 'domain') THEN kind WHEN kind IN ('ipv4', 'ipv6') THEN 'ip' ELSE 'file' END;

-- What that endpoint is sent.
CREATE MACRO _question(kind, value, host) AS CASE WHEN kind = 'domain' THEN host ELSE value END;
