-- Takes the rows of misp.sql, each with its action.
SELECT
    day, related, kind, part, wire_value, description, family, labels, confidence, tlp, pap,
    epoch_ms(modified) // 1000, action
FROM ({source})
ORDER BY day, related, kind, part, value
