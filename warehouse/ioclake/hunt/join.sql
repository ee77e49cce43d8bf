-- The URLs that a record's separate parts make, on the hosts that have URLs to match, and only with their schemes and ports.
INSERT INTO observables BY NAME
WITH asked AS MATERIALIZED (
    SELECT source, line, event, targets, qualifiers, unnest(origins, recursive := true) FROM requests
),
listed AS (
    SELECT DISTINCT host, regexp_extract(canonical_url, '^(?:[^/]*://)?[^/]*') AS origin
    FROM _matchable
    SEMI JOIN asked USING (host)
    WHERE kind = 'url' AND EXISTS (FROM asked)
),
origins AS (
    SELECT *, regexp_extract(origin, '^(.*)://', 1) AS scheme, regexp_extract(origin, ':(\d+)$', 1) AS listed_port
    FROM listed
),
joined AS (
    SELECT *, unnest(targets) AS target
    FROM asked
    JOIN origins USING (host)
    WHERE (scheme = '' OR list_contains(qualifiers, scheme)) AND CASE
        -- A port in a field of its own may be the proxy's, so it rules nothing out.
        WHEN port IS NULL THEN listed_port = '' OR list_contains(qualifiers, listed_port)
        ELSE listed_port = port OR (listed_port = '' AND port IN ('80', '443'))
    END
)
SELECT DISTINCT
    source,
    line,
    event,
    host,
    false AS is_host,
    concat(written, ':' || coalesce(port, nullif(listed_port, '')), target.written) AS observed,
    origin || target.canonical AS url,
    port IS NULL AND listed_port <> '' AS by_port
FROM joined;
