-- The condition follows.
SELECT count(*), count(*) FILTER (active), count(*) FILTER (enrichment = 'pending')
FROM indicators
WHERE
