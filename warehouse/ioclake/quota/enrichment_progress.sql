-- For each endpoint: the backlog, the requests that the last week brought on an average day, and how many of that
-- week's indicators there are to ask about and are answered.
WITH waiting AS (
    SELECT
        endpoint,
        count(*) AS backlog,
        count(*) FILTER (reason = 'pivot' AND last_seen >= $since) AS pivots
    FROM _due
    GROUP BY endpoint
),
-- The hosts of new URLs that wait no longer.
settled AS (
    SELECT endpoint, count(*) AS hosts
    FROM _enrichment_state
    WHERE settled_at >= _day_start($since)
        AND value IN (SELECT host FROM _indicator_summary WHERE kind = 'url' AND first_seen >= $since)
    GROUP BY endpoint
),
recent AS (
    SELECT
        _endpoint(kind) AS endpoint,
        -- One request serves a file's hashes.
        count(DISTINCT coalesce(file_hash, value)) FILTER (first_seen >= $since) AS requests,
        count(*) AS indicators,
        count(*) FILTER (enrichment = 'answered') AS answered
    FROM _indicators
    WHERE last_seen >= $since AND enrichment <> 'skipped'
    GROUP BY 1
)
SELECT
    endpoint,
    coalesce(backlog, 0),
    (coalesce(requests, 0) + coalesce(pivots, 0) + coalesce(hosts, 0))
        / (SELECT greatest(count(DISTINCT feed_date), 1) FROM _tried_days WHERE listings > 0 AND feed_date >= $since),
    coalesce(indicators, 0),
    coalesce(answered, 0)
FROM waiting
FULL JOIN settled USING (endpoint)
FULL JOIN recent USING (endpoint)
