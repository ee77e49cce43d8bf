WITH latest AS (FROM _requests QUALIFY row_number() OVER (PARTITION BY endpoint, value ORDER BY sequence DESC) = 1)
SELECT endpoint, value, coalesce(failures, 0) AS failures, row_number() OVER (ORDER BY sequence, place) AS turn
FROM latest
LEFT JOIN _enrichment_state AS state USING (endpoint, value)
-- Not "replied since", which would depend on the clock.
WHERE kept AND state.settled_at IS NOT DISTINCT FROM latest.settled_at
