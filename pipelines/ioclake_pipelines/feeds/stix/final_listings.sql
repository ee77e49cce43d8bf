-- For each of one package's `written` listings, in order: whether it is kept, and the malware that it indicates.
-- A row goes only if another of the same version says the same.
WITH repeated AS (
    SELECT hash(stix_id, value) AS key FROM written WHERE $may_repeat GROUP BY key HAVING count(*) > 1
),
dropped AS (
    SELECT file_row_number
    FROM written
    WHERE $may_repeat AND stix_id IS NOT NULL AND hash(stix_id, value) IN (FROM repeated)
    QUALIFY row_number() OVER (
        PARTITION BY stix_id, kind, value, created, modified, revoked, valid_from, valid_until, conditional, file_hash,
            labels, confidence, family, tlp, pap, marking_refs
        ORDER BY file_row_number
    ) > 1
),
-- Of several, a family goes before a single sample, and then the name decides.
malware AS (
    SELECT stix_id AS target, value AS name, dense_rank() OVER (ORDER BY is_family DESC, value) AS rank
    FROM links
    WHERE type = 'malware' AND value IS NOT NULL
),
indicated AS (
    SELECT source AS stix_id, min(rank) AS rank
    FROM links
    JOIN malware ON target = targets[1]
    WHERE type = 'relationship' AND NOT revoked
    GROUP BY ALL
)
SELECT dropped.file_row_number IS NULL AS kept, CASE WHEN family IS NULL THEN names.name END AS linked
FROM written
LEFT JOIN dropped USING (file_row_number)
LEFT JOIN indicated USING (stix_id)
LEFT JOIN (SELECT DISTINCT rank, name FROM malware) AS names USING (rank)
ORDER BY written.file_row_number
