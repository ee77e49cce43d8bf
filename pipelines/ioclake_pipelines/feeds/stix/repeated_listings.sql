-- The rows of one package's `written` listings that say again what a newer version of the same indicator says.
WITH repeated AS (
    SELECT hash(stix_id, kind, value) AS key FROM written GROUP BY key HAVING count(*) > 1
)
SELECT file_row_number
FROM written
WHERE stix_id IS NOT NULL AND hash(stix_id, kind, value) IN (FROM repeated)
QUALIFY row_number() OVER (
    PARTITION BY stix_id, kind, value
    ORDER BY modified DESC NULLS LAST, revoked DESC, conditional, file_row_number
) > 1
ORDER BY file_row_number
