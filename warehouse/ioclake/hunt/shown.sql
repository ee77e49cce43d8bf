-- Two equal records in one file are two events. Either both are hits or neither is, so counting hits is enough.
CREATE TABLE shown AS
WITH numbered AS (
    SELECT
        source, line, event, time, client, unfinished_bytes,
        digest || '-' || row_number() OVER (PARTITION BY source, digest ORDER BY line, event) AS id
    -- Each excerpt of a long event has a row.
    FROM (SELECT DISTINCT source, line, event, time, client, unfinished_bytes, digest FROM events)
    SEMI JOIN hits USING (source, line, event)
)
FROM hits
JOIN numbered USING (source, line, event)
WHERE left_out IS NULL;
