-- A polled list has no ids. Its rows about one value are the versions of one object.
CREATE MACRO _object_id(stix_id, membership, value) AS CASE WHEN membership IS NULL THEN stix_id ELSE value END;
