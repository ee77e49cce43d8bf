WITH never_asked AS MATERIALIZED (FROM _never_asked),
marked_hashes AS (
    FROM never_asked
    UNION ALL
    SELECT value FROM _indicator_summary WHERE host IS NULL AND NOT downloaded AND NOT _may_ask(tlp, pap, false)
),
questions AS (
    SELECT
        _endpoint(indicator.kind) AS endpoint,
        -- One request serves a file's hashes. A hash still pending after it is another file's.
        CASE
            WHEN indicator.file_hash IS NOT NULL AND (beside.settled_at IS NULL OR indicator.enrichment <> 'pending')
                AND indicator.file_hash NOT IN (FROM marked_hashes)
                THEN indicator.file_hash
            ELSE _question(indicator.kind, indicator.value, indicator.host)
        END AS question,
        max(indicator.last_seen) AS last_seen,
        CASE WHEN indicator.kind = 'url' THEN indicator.host END AS host
    FROM _indicator_status('_candidates', '_enrichment_state') AS indicator
    LEFT JOIN (FROM _enrichment_state WHERE endpoint = 'file') AS beside ON beside.value = indicator.file_hash
    WHERE NOT indicator.revoked AND NOT indicator.superseded AND NOT indicator.private
        AND indicator.kind NOT IN ('sha512', 'range') AND _may_ask(indicator.tlp, indicator.pap, indicator.downloaded)
        AND coalesce(indicator.canonical_url, indicator.host, indicator.value) NOT IN (FROM never_asked)
        -- A run that plans for some endpoints is spared the work for the others.
        AND coalesce(list_contains(getvariable('endpoints')::VARCHAR[], _endpoint(indicator.kind)), true)
    GROUP BY ALL
)
SELECT
    questions.endpoint, question AS value, 'indicator' AS reason, last_seen, coalesce(failures, 0) AS failures, host
FROM questions
LEFT JOIN _enrichment_state AS state ON state.endpoint = questions.endpoint AND state.value = question
WHERE _is_due(enrichment, no_data_answers, settled_at)
    -- A package arrives the day after its date, so by then the answer was over 7 days old.
    OR (verdict IN ('benign', 'unknown') AND last_seen - _utc_day(settled_at) >= 7)
    OR question IN (SELECT value FROM _relisted_benign)
