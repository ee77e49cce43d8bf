WITH shown AS MATERIALIZED (
    FROM (
        SELECT
            list_distinct([file.sha256, file.sha1, file.md5]) AS hashes,
            lower(file.threat_level) AS verdict,
            fetched_at,
            'dropped' AS evidence
        FROM (SELECT unnest(dropped) AS file, fetched_at FROM file_reports)
        UNION ALL
        SELECT list_distinct([sandbox_sha256]), sandbox_threat_level, fetched_at, 'served' FROM url_reports
    )
    WHERE verdict IN ('malicious', 'suspicious')
),
judged AS MATERIALIZED (
    SELECT endpoint, value, verdict, malware_family, answered_at, 'report' AS evidence
    FROM _enrichment_state
    WHERE verdict IN ('malicious', 'suspicious', 'benign')
    UNION ALL
    SELECT 'file', unnest(hashes), verdict, NULL, fetched_at, evidence FROM shown
),
-- Each value beside itself, and each hash beside the file's others: a verdict under any of them covers them all.
pairs AS (
    SELECT endpoint, value, value AS alias FROM judged
    UNION
    SELECT 'file', hash, unnest([hash, alias]) FROM _aliases
    UNION
    SELECT 'file', hash, unnest(hashes) FROM (SELECT hashes, unnest(hashes) AS hash FROM shown)
),
decided AS (
    SELECT
        pairs.endpoint,
        pairs.value,
        list_sort(list_distinct(list(alias))) AS names,
        -- A value's own report overrules what another says of it in passing.
        max({
            'weight': coalesce(2 * (evidence = 'report')::INTEGER + (verdict = 'malicious')::INTEGER, -1),
            'answered_at': answered_at,
            'verdict': verdict,
            'malware_family': malware_family,
            'evidence': evidence
        }) AS judgment
    FROM pairs
    LEFT JOIN judged ON judged.endpoint = pairs.endpoint AND judged.value = alias
    GROUP BY ALL
),
urls AS (SELECT DISTINCT subject AS value, host, canonical_url FROM _answers WHERE canonical_url IS NOT NULL)
SELECT
    coalesce(canonical_url, value) AS key,
    CASE endpoint
        WHEN 'file' THEN CASE strlen(value) WHEN 32 THEN 'md5' WHEN 40 THEN 'sha1' WHEN 64 THEN 'sha256' ELSE 'sha512' END
        WHEN 'ip' THEN CASE WHEN contains(value, ':') THEN 'ipv6' ELSE 'ipv4' END
        ELSE endpoint
    END AS kind,
    value,
    CASE WHEN endpoint IN ('domain', 'ip') THEN value ELSE host END AS host,
    canonical_url,
    CASE WHEN endpoint = 'file' THEN names END AS hashes,
    judgment.verdict AS verdict,
    judgment.malware_family AS malware_family,
    judgment.answered_at AS answered_at,
    judgment.evidence AS evidence
FROM decided
LEFT JOIN urls USING (value)
-- An earlier release stored no canonical form: its URLs appear once the answers have been read again.
WHERE endpoint <> 'url' OR canonical_url IS NOT NULL
ORDER BY key, value
