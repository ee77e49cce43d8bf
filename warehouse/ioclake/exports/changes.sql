-- The next state, from `current_rows` (the whole export now) and `earlier_rows` (what the consumer may hold).
-- A row's action is add, update, remove, superseded (the former content of a value that has another row), or NULL.
WITH held AS (
    SELECT
        kind,
        value,
        bool_or(delivered) AS delivered,
        CASE WHEN bool_and(delivered) THEN any_value(digest) END AS digest,
        max(modified) AS modified
    FROM earlier_rows
    GROUP BY kind, value
),
compared AS (
    SELECT
        kind,
        value,
        held.modified AS held_modified,
        CASE WHEN delivered IS NOT true THEN 'add' WHEN held.digest IS DISTINCT FROM now.digest THEN 'update' END AS action
    FROM current_rows AS now
    LEFT JOIN held USING (kind, value)
),
former AS (
    SELECT
        earlier_rows.* EXCLUDE (delivered),
        CASE
            WHEN compared.kind IS NULL AND row_number() OVER (PARTITION BY kind, value ORDER BY delivered DESC) = 1
                THEN 'remove'
            ELSE 'superseded'
        END AS action
    FROM earlier_rows
    LEFT JOIN compared USING (kind, value)
    WHERE compared.kind IS NULL OR compared.action IS NOT NULL
),
reasons AS (SELECT kind, value, coalesce(reason, 'filtered') AS reason FROM chosen WHERE NOT exported)
SELECT
    * EXCLUDE (held_modified) REPLACE (
        CASE WHEN action IS NULL THEN held_modified ELSE greatest(modified, getvariable('version')) END AS modified
    )
FROM current_rows
JOIN compared USING (kind, value)
UNION ALL BY NAME
SELECT
    former.* REPLACE (getvariable('version') AS modified),
    CASE WHEN action = 'remove' THEN coalesce(reason, 'unlisted') END AS reason
FROM former
LEFT JOIN reasons USING (kind, value)
