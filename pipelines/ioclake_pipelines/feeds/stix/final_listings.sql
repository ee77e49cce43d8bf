-- For each of one package's `written` listings, in order: whether it is kept, and its family.
-- A row goes if it says again what a newer version of the same indicator says.
WITH repeated AS (
    SELECT hash(stix_id, kind, value) AS key FROM written WHERE $may_repeat GROUP BY key HAVING count(*) > 1
),
dropped AS (
    SELECT file_row_number
    FROM written
    WHERE $may_repeat AND stix_id IS NOT NULL AND hash(stix_id, kind, value) IN (FROM repeated)
    QUALIFY row_number() OVER (
        PARTITION BY stix_id, kind, value
        ORDER BY modified DESC NULLS LAST, revoked DESC, conditional, list_position($levels, tlp) DESC, file_row_number
    ) > 1
),
-- Of several, a family goes before a single sample, and then the name decides.
malware AS (
    SELECT stix_id AS target_ref, name, dense_rank() OVER (ORDER BY is_family DESC, name) AS rank
    FROM (
        SELECT stix_id, trim(object ->> 'name') AS name, coalesce((object ->> 'is_family') = 'true', true) AS is_family
        FROM objects
        WHERE type = 'malware'
    )
    WHERE name <> ''
),
indicated AS (
    SELECT parts[2] AS stix_id, min(rank) AS rank
    FROM (
        SELECT json_extract_string(object, ['relationship_type', 'source_ref', 'target_ref']) AS parts
        FROM objects
        WHERE type = 'relationship' AND NOT revoked
    )
    JOIN malware ON target_ref = parts[3]
    WHERE parts[1] = 'indicates'
    GROUP BY ALL
)
SELECT dropped.file_row_number IS NULL AS kept, names.name AS family
FROM written
LEFT JOIN dropped USING (file_row_number)
LEFT JOIN indicated USING (stix_id)
LEFT JOIN (SELECT DISTINCT rank, name FROM malware) AS names USING (rank)
ORDER BY written.file_row_number
