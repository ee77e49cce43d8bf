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
    -- Of a narrowed backlog, only what is sure to go before all that was left out.
    AND (
        getvariable('since') IS NULL
        OR tier < 4
        OR (NOT failing AND (last_seen >= getvariable('since') OR (endpoint IN ('domain', 'ip') AND NOT follows)))
    )
