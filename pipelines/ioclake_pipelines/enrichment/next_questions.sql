-- The head of one endpoint's backlog. The columns sort as they stand, so that the endpoints' lists merge by sorting.
WITH head AS (
    SELECT DISTINCT *
    FROM (SELECT tier, failing, follows, place FROM due WHERE endpoint = $1 ORDER BY ALL LIMIT $2)
),
asked_today AS (SELECT host, count(*) AS asked FROM (SELECT unnest($3::VARCHAR[]) AS host) GROUP BY host)
SELECT
    tier,
    failing,
    follows,
    place,
    -- One URL a host before any host's second.
    CASE
        WHEN host IS NULL THEN 1
        ELSE coalesce(asked, 0)
            + row_number() OVER (PARTITION BY host, tier, failing, place ORDER BY hash(value))
    END AS of_its_host,
    -- Longer hashes first: their answers often settle the shorter ones.
    CASE WHEN endpoint = 'file' THEN 64 - length(value) ELSE 0 END AS shortness,
    -- Spreads a day's budget over the endpoints, where the alphabet would not.
    hash(value) AS lot,
    endpoint,
    value,
    CASE WHEN priority = 1 THEN 'request' ELSE reason END,
    priority,
    priority_reason
FROM due
SEMI JOIN head USING (tier, failing, follows, place)
LEFT JOIN asked_today USING (host)
WHERE endpoint = $1
ORDER BY ALL
LIMIT $2
