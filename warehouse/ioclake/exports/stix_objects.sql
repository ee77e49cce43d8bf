-- Takes the rows of stix.sql or stix_changes.sql.
SELECT
    kind, value, description, family, labels, confidence, valid_from, valid_until,
    strftime(modified, '%Y-%m-%dT%H:%M:%S.%gZ'), former_families, tlp, pap, statements
FROM ({source})
ORDER BY kind, value
