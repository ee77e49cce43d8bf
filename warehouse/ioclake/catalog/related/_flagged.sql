WITH shown AS (
    SELECT [file.sha256, file.sha1, file.md5] AS hashes, lower(file.threat_level) AS verdict, fetched_at, 'dropped' AS evidence
    FROM (SELECT unnest(dropped) AS file, fetched_at FROM file_reports)
    UNION ALL
    SELECT [sandbox_sha256], sandbox_threat_level, fetched_at, 'served' FROM url_reports
),
judged AS (
    SELECT endpoint, value, [value] AS hashes, verdict, malware_family, answered_at, 'report' AS evidence
    FROM _enrichment_state
    WHERE verdict IN ('malicious', 'suspicious', 'benign')
    UNION ALL
    SELECT 'file', unnest(hashes), hashes, verdict, NULL, fetched_at, evidence
    FROM shown
    WHERE verdict IN ('malicious', 'suspicious')
),
-- A file goes by its longest hash, so that a verdict under any of them covers the others.
named AS (
    SELECT judged.* REPLACE (CASE WHEN endpoint = 'file' THEN list_distinct(list_concat(hashes, aliases)) END AS hashes)
    FROM judged
    LEFT JOIN (SELECT hash AS value, list(alias) AS aliases FROM _aliases GROUP BY hash) USING (value)
    WHERE value IS NOT NULL
),
-- A value's own report overrules what another says of it in passing.
decided AS (
    SELECT
        endpoint,
        coalesce(list_max([(strlen(hash), hash) FOR hash IN hashes])[2], value) AS subject,
        list_distinct(flatten(list(hashes))) AS names,
        arg_max(
            {'verdict': verdict, 'malware_family': malware_family, 'answered_at': answered_at, 'evidence': evidence},
            (evidence = 'report', verdict = 'malicious', answered_at, evidence)
        ) AS judgment
    FROM named
    GROUP BY ALL
),
spelled AS (
    SELECT
        endpoint,
        unnest(CASE WHEN endpoint = 'file' THEN names ELSE [subject] END) AS value,
        CASE WHEN endpoint = 'file' THEN
            [pair[2] FOR pair IN list_reverse_sort([(strlen(name), name) FOR name IN names])]
        END AS hashes,
        CASE WHEN endpoint = 'url' THEN regexp_replace(subject, '^https?://', '') END AS canonical_url,
        judgment
    FROM decided
    WHERE judgment.verdict <> 'benign'
)
SELECT
    coalesce(canonical_url, value) AS key,
    CASE endpoint
        WHEN 'file' THEN CASE strlen(value) WHEN 32 THEN 'md5' WHEN 40 THEN 'sha1' WHEN 64 THEN 'sha256' ELSE 'sha512' END
        WHEN 'ip' THEN CASE WHEN contains(value, ':') THEN 'ipv6' ELSE 'ipv4' END
        ELSE endpoint
    END AS kind,
    value,
    CASE endpoint WHEN 'file' THEN NULL WHEN 'url' THEN regexp_extract(canonical_url, '^[^/:?]*') ELSE value END AS host,
    canonical_url,
    hashes,
    unnest(judgment)
FROM spelled
QUALIFY row_number() OVER (PARTITION BY value ORDER BY len(hashes) DESC, judgment.answered_at DESC) = 1
