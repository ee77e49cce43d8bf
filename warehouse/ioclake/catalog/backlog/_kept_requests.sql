WITH latest AS MATERIALIZED (
    SELECT * REPLACE (coalesce(key, value) AS key)
    FROM _requests
    QUALIFY row_number() OVER (PARTITION BY endpoint, value ORDER BY sequence DESC) = 1
)
SELECT endpoint, value, coalesce(failures, 0) AS failures, row_number() OVER (ORDER BY sequence, place) AS turn
FROM latest
-- It may have been marked since it was kept.
ANTI JOIN _held_back('latest') AS held USING (key)
LEFT JOIN _enrichment_state AS state USING (endpoint, value)
-- Not "replied since", which would depend on the clock.
WHERE kept AND state.settled_at IS NOT DISTINCT FROM latest.settled_at
