-- Sorts as the columns stand, so that the endpoints' lists merge by sorting their rows.
SELECT
    reason,
    _today() - last_seen AS age,
    -- Longer hashes first: their answers often settle the shorter ones.
    CASE WHEN endpoint = 'file' THEN 64 - length(value) ELSE 0 END AS shortness,
    -- Spreads a day's budget over hosts and endpoints, where the alphabet would not.
    hash(value) AS lot,
    endpoint,
    value
FROM due
WHERE endpoint = $1
ORDER BY ALL
LIMIT $2
