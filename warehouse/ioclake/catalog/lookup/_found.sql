/* Hunts that ask only for this macro also read _aliases and _flagged. */
CREATE MACRO _found(asked, with_hosts) AS TABLE
WITH matched AS (FROM _matches(asked, with_hosts))
SELECT
    unnest(observable),
    match,
    grade,
    struct_pack(*COLUMNS(* EXCLUDE (valid_from, observable, match, grade))) AS indicator,
    CASE
        WHEN active THEN NULL
        WHEN suppressed THEN 'suppressed'
        WHEN match = 'related' THEN 'not_listed'
        WHEN revoked THEN 'revoked'
        WHEN valid_from > now() THEN 'not_started'
        ELSE 'expired'
    END AS inactive_reason
FROM _described('matched');
