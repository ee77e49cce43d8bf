SELECT day, related, kind, part, value, wire_value, description, family, labels, confidence, tlp, modified, action
FROM changes
ORDER BY day, related, kind, part, value
