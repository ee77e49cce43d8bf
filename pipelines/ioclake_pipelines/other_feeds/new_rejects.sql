-- Not by reason, which names a line and so changes as the list does.
SELECT stix_id, reason, original
FROM sent_rejects
WHERE hash(original) NOT IN (SELECT hash(original) FROM rejects WHERE feed = getvariable('feed'))
