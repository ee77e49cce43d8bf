-- Errs towards yes: any mention counts.
SELECT stix_id FROM stix_objects WHERE regexp_matches(object, '(?i)marking|tlp|benign') LIMIT 1
