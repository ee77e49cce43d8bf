-- What a card says of each name's latest report. None of the large, nested columns is read.
WITH names AS MATERIALIZED (SELECT unnest(getvariable('names')) AS name)
FROM (
    SELECT
        unnest([sha256, sha1, md5]) AS name,
        verdict, malware_family, fetched_at, [malware_type] AS threat_types, detections, engines, file_name, file_type
    FROM file_reports
    UNION ALL BY NAME
    SELECT url AS name, verdict, fetched_at, detections, engines, http_status FROM url_reports
    UNION ALL BY NAME
    SELECT domain AS name, verdict, malware_family, fetched_at, threat_types, registrar, registered_at FROM domain_reports
    UNION ALL BY NAME
    SELECT ip AS name, verdict, malware_family, fetched_at, threat_types, asn, asn_name, country FROM ip_reports
)
SEMI JOIN names USING (name)
