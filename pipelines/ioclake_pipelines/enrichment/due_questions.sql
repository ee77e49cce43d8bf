CREATE TEMPORARY TABLE due AS
SELECT
    -- What keeps failing goes behind the others of its priority, and in the end behind everything.
    CASE WHEN failures >= 10 THEN 4 ELSE priority END AS tier,
    failures >= 3 AS failing,
    follows,
    coalesce(turn, _today() - last_seen) AS place,
    *
FROM _backlog
WHERE list_contains($1, endpoint)
