-- Each listing as a claim on its value, with all that its feed has said of its object.
CREATE TABLE repeated AS SELECT hash(value) AS key FROM listings GROUP BY key HAVING count(*) > 1;
CREATE TABLE old_versions AS FROM _old_versions;
CREATE OR REPLACE VIEW _old_versions AS FROM old_versions;

-- A marking that no package has defined may be the strictest.
CREATE TABLE referred AS
SELECT
    used.feed,
    marking_refs,
    max(_level(if(defined.stix_id IS NULL, 'red', tlp))) AS level,
    max(_level(pap)) AS pap_level,
    nullif(list_sort(list_distinct(flatten(list(statements)))), []) AS statements
FROM (
    SELECT *, unnest(marking_refs) AS marking_id
    FROM (SELECT DISTINCT feed, marking_refs FROM listings WHERE marking_refs IS NOT NULL)
) AS used
LEFT JOIN (FROM _markings WHERE defines) AS defined ON defined.feed = used.feed AND defined.stix_id = marking_id
GROUP BY ALL;

-- Of several, the least restricted, then a family before a single sample, then the first by name.
CREATE TABLE tied AS
SELECT feed, stix_id, min({'level': coalesce(_level(tlp), 0), 'sample': NOT is_family, 'name': malware}) AS malware
FROM _indications
WHERE stix_id IN (SELECT stix_id FROM listings)
GROUP BY ALL;

CREATE TYPE fate AS ENUM ('revoked', 'superseded', 'void', 'stands');

CREATE VIEW judged AS
WITH marked AS (
    SELECT
        held.*,
        coalesce(
            greatest(_level(held.tlp), _level(covered.tlp), referred.level),
            CASE WHEN membership IS DISTINCT FROM 'left' THEN _level(unmarked_tlp) END
        ) AS level,
        greatest(_level(held.pap), _level(covered.pap), referred.pap_level) AS pap_level,
        CASE
            WHEN covered.statements IS NULL THEN referred.statements
            ELSE list_sort(list_distinct(covered.statements || coalesce(referred.statements, [])))
        END AS statements,
        coalesce(covered.context, false) AS context,
        CASE WHEN family_linked IS NOT TRUE THEN family END AS own_family,
        malware,
        -- What a list said of a value on joining still describes it when it has left, but gives it no more time.
        membership IS NOT NULL AND overruled_on IS NOT NULL AS timeless
    FROM _holdings AS held
    LEFT JOIN _markings AS covered ON covered.stix_id = held.stix_id AND covered.feed = held.feed
    LEFT JOIN referred ON referred.marking_refs = held.marking_refs AND referred.feed = held.feed
    LEFT JOIN tied ON tied.stix_id = held.stix_id AND tied.feed = held.feed
)
SELECT
    kind,
    value,
    host,
    canonical_url,
    feed,
    feed_date,
    modified,
    -- The service's two feeds speak as one.
    CASE WHEN of_service THEN '' ELSE feed END AS source,
    CASE
        WHEN timeless THEN 'stands'
        WHEN coalesce(by_revocation, revoked) THEN 'revoked'
        WHEN overruled_on IS NOT NULL THEN 'superseded'
        WHEN void THEN 'void'
        ELSE 'stands'
    END::fate AS fate,
    exportable,
    coalesce(downloaded, false) AS downloaded,
    conditional,
    context,
    CASE WHEN fate = 'stands' AND NOT timeless THEN valid_from END AS valid_from,
    CASE WHEN NOT timeless THEN valid_until END AS valid_until,
    CASE WHEN marked.valid_until IS NULL THEN feed_date END AS open_since,
    CASE WHEN fate IN ('void', 'stands') THEN file_hash END AS file_hash,
    -- A name that is marked more strictly than the value does not leave with it, and a RED one is not even shown.
    coalesce(own_family, CASE WHEN malware.level < _level('red') OR level = _level('red') THEN malware.name END) AS family,
    coalesce(own_family, CASE WHEN malware.level <= coalesce(level, _level('clear')) THEN malware.name END)
        AS shared_family,
    labels,
    confidence,
    level,
    pap_level,
    statements
FROM marked;
