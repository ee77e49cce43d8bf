WITH questions AS (
    SELECT
        _endpoint(indicator.kind) AS endpoint,
        -- One request serves a file's hashes. A hash still pending after it is another file's.
        CASE
            WHEN indicator.file_hash IS NOT NULL AND (beside.settled_at IS NULL OR indicator.enrichment <> 'pending')
                THEN indicator.file_hash
            ELSE _question(indicator.kind, indicator.value, indicator.host)
        END AS question,
        max(indicator.last_seen) AS last_seen
    FROM _indicators AS indicator
    LEFT JOIN (FROM _enrichment_state WHERE endpoint = 'file') AS beside ON beside.value = indicator.file_hash
    WHERE NOT indicator.revoked AND NOT indicator.private AND indicator.kind <> 'sha512'
    GROUP BY 1, 2
)
SELECT questions.endpoint, question AS value, 'indicator' AS reason, last_seen, coalesce(failures, 0) AS failures
FROM questions
LEFT JOIN _enrichment_state AS state ON state.endpoint = questions.endpoint AND state.value = question
WHERE _is_due(enrichment, no_data_answers, settled_at)
    -- A package arrives the day after its date, so by then the answer was over 7 days old.
    OR (verdict IN ('benign', 'unknown') AND last_seen - _utc_day(settled_at) >= 7)
