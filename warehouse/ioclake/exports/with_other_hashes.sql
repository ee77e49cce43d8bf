-- For an export by kind: each exported file's hash of that kind, where the hash would not be exported by itself.
-- A restricted file's is found too and withheld with it, so that its removal carries the marking.
CREATE TABLE hashes AS
SELECT
    value,
    file_id,
    matches AND reason IS NULL AS passes,
    -- It was once listed as this file's, and only time has put it out of force.
    coalesce(reason, 'expired') = 'expired' AND exportable AS known,
    NOT _may_leave('exports', tlp) AS restricted,
    reason IN ('suppressed', 'benign') OR restricted AS barred
FROM judged
WHERE _endpoint(kind) = 'file';

CREATE TABLE other_hashes AS
WITH found AS (
    SELECT alias AS hash, value AS listed, restricted FROM _aliases JOIN hashes ON hash = value WHERE passes OR restricted
    UNION ALL
    SELECT lapsed.value, hashes.value, hashes.restricted
    FROM (FROM hashes WHERE known AND NOT passes) AS lapsed
    JOIN hashes USING (file_id)
    WHERE hashes.passes OR hashes.restricted
)
SELECT
    CASE strlen(hash) WHEN 32 THEN 'md5' WHEN 40 THEN 'sha1' WHEN 64 THEN 'sha256' ELSE 'sha512' END AS hash_kind,
    hash,
    arg_min(listed, (restricted, listed)) AS listed
FROM found
ANTI JOIN (FROM hashes WHERE passes OR barred) ON hash = value
WHERE list_contains(getvariable('kinds'), hash_kind)
GROUP BY hash;

DROP TABLE hashes;

-- The limit is 0 where there is none, which spares judging every value again.
CREATE TABLE borrowed AS
SELECT judged.* REPLACE (hash_kind AS kind, hash AS value, hash AS wire_value)
FROM (FROM judged LIMIT (SELECT CASE WHEN count(*) = 0 THEN 0 END FROM other_hashes)) AS judged
JOIN other_hashes ON listed = value
WHERE _endpoint(kind) = 'file';

CREATE VIEW with_borrowed WITH (DEFER_BINDING) AS FROM judged ANTI JOIN borrowed USING (kind, value) UNION ALL FROM borrowed;
CREATE OR REPLACE VIEW chosen WITH (DEFER_BINDING) AS FROM chosen_from('with_borrowed');
