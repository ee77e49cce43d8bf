SELECT object
FROM sent_stix_objects
WHERE hash(object) NOT IN (SELECT hash(object) FROM stix_objects WHERE feed = getvariable('feed'))
