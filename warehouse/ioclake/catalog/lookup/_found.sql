CREATE MACRO _found(asked, with_hosts) AS TABLE
WITH matched AS (FROM _matches(asked, with_hosts))
SELECT
    unnest(observable),
    match,
    grade,
    struct_pack(*COLUMNS(* EXCLUDE (observable, match, grade, inactive_reason))) AS indicator,
    inactive_reason
FROM _described('matched');
