WITH listed_files AS (
    SELECT file.name, history.last_seen
    FROM _reported_files AS file
    JOIN _candidates AS history ON history.value = file.hash AND history.host IS NULL
    WHERE NOT history.revoked AND NOT history.superseded AND _may_ask(tlp, pap, downloaded)
),
hosts AS (
    SELECT host, max(last_seen) AS last_seen
    FROM (
        SELECT host, last_seen
        FROM _candidates
        WHERE kind = 'url' AND NOT revoked AND NOT superseded AND _may_ask(tlp, pap, downloaded)
            AND canonical_url NOT IN (FROM _never_asked)
        UNION ALL
        SELECT target, last_seen FROM relations JOIN listed_files ON name = source WHERE relation = 'contacted'
    )
    GROUP BY host
),
questions AS (
    SELECT
        CASE
            WHEN regexp_matches(host, '^([0-9]+(\.[0-9]+){3}|[0-9a-f]*:[0-9a-f:.]+)$') THEN 'ip'
            WHEN regexp_matches(host, '^([a-z0-9_-]+\.)+[a-z][a-z0-9-]*$') THEN 'domain'
        END AS endpoint,
        host,
        last_seen
    FROM hosts
    WHERE NOT _is_private(host)
        AND host NOT IN (SELECT host FROM _indicator_summary WHERE kind IN ('domain', 'ipv4', 'ipv6'))
)
SELECT questions.endpoint, host AS value, 'pivot' AS reason, last_seen, coalesce(failures, 0) AS failures
FROM questions
LEFT JOIN _enrichment_state AS state ON state.endpoint = questions.endpoint AND state.value = host
WHERE questions.endpoint IS NOT NULL AND _is_due(enrichment, no_data_answers, settled_at)
