-- The trends end on the newest day that listed anything, so a warehouse of old imports has them too.
SET VARIABLE last_day = (SELECT coalesce(max(last_seen), _today() - 1) FROM _indicator_summary);

-- A file listed under three hashes is one row.
CREATE TABLE answered AS
SELECT coalesce(file_hash, value) AS subject, min(first_seen) AS first_seen, max(malware_family) AS family
FROM _indicators
WHERE enrichment = 'answered' AND NOT revoked AND NOT suppressed
GROUP BY subject;

CREATE TABLE placed AS
SELECT host, asn, max(asn_name) AS asn_name
FROM (
    SELECT ip AS host, ip FROM ip_reports
    UNION ALL
    SELECT source, target FROM relations WHERE relation = 'resolves_to'
)
JOIN ip_reports USING (ip)
WHERE asn IS NOT NULL
GROUP BY host, asn;
