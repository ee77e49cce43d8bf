WITH calls AS (
    SELECT
        endpoint,
        value,
        arg_max(outcome, called_at) FILTER (outcome IN ('no_data', 'refused')) AS outcome,
        -- An answer that yields no report settles the question too: a later reader may make sense of it.
        max(called_at) FILTER (outcome IN ('answered', 'no_data', 'refused')) AS settled_at,
        count(*) FILTER (outcome = 'no_data') AS no_data_answers,
        count(*) FILTER (outcome IN ('failed', 'unreadable')) AS failures
    FROM api_calls
    GROUP BY endpoint, value
),
answers AS (
    FROM _verdicts
    QUALIFY row_number() OVER (PARTITION BY endpoint, value ORDER BY answered_at DESC) = 1
)
SELECT
    endpoint,
    value,
    CASE WHEN answered_at IS NOT NULL THEN 'answered' ELSE coalesce(outcome, 'pending') END AS enrichment,
    verdict,
    malware_family,
    answered_at,
    known_kinds,
    best_hash,
    greatest(answered_at, calls.settled_at) AS settled_at,
    coalesce(no_data_answers, 0)::INTEGER AS no_data_answers,
    coalesce(failures, 0)::INTEGER AS failures
FROM calls
FULL JOIN answers USING (endpoint, value)
ORDER BY value, endpoint
