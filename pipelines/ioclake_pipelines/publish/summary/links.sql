-- What all of a feed's packages say of each id: its markings, and the malware that it indicates.
CREATE TABLE new_markings AS
WITH RECURSIVE defined AS (
    SELECT feed, stix_id, tlp, pap, statement FROM _stix_links WHERE type = 'marking-definition' GROUP BY ALL
),
own AS (
    SELECT feed, stix_id, tlp, pap, NULL::VARCHAR AS statement
    FROM _stix_links
    WHERE type <> 'marking-definition' AND (tlp IS NOT NULL OR pap IS NOT NULL)
    UNION
    SELECT used.feed, used.stix_id, if(defined.stix_id IS NULL, 'red', tlp), pap, statement
    FROM (SELECT feed, stix_id, unnest(marking_refs) AS marking_id FROM _stix_links) AS used
    LEFT JOIN defined ON defined.feed = used.feed AND defined.stix_id = marking_id
),
-- A definition is shared by all that use it, so no container's marking may pass to it.
contents AS (
    FROM (SELECT DISTINCT feed, stix_id, context, unnest(targets) AS inside FROM _stix_links WHERE type = 'container')
    WHERE (feed, inside) NOT IN (SELECT (feed, stix_id) FROM defined)
),
covered AS (
    FROM own
    UNION
    SELECT feed, inside, tlp, pap, statement FROM covered JOIN contents USING (feed, stix_id)
)
SELECT
    feed,
    stix_id,
    _tlp_levels()[max(_level(tlp))] AS tlp,
    _tlp_levels()[max(_level(pap))] AS pap,
    nullif(list_sort(list_distinct(list(statement))), []) AS statements,
    coalesce(bool_or(context), false) AS context,
    coalesce(bool_or(defines), false) AS defines
FROM (
    FROM covered
    UNION ALL BY NAME SELECT *, true AS defines FROM defined
    UNION ALL BY NAME SELECT feed, inside AS stix_id, context FROM contents WHERE context
    -- In STIX 2.0, observed data lists its values itself.
    UNION ALL BY NAME SELECT feed, stix_id, context FROM _stix_links WHERE context
)
GROUP BY feed, stix_id;

CREATE VIEW tying AS FROM _stix_links WHERE type IN ('relationship', 'malware');
CREATE TABLE old_ties AS FROM _overruled('tying');
CREATE TABLE new_indications AS
WITH standing AS NOT MATERIALIZED (
    SELECT link.*, greatest(_level(link.tlp), _level(marked.tlp)) AS level
    FROM tying AS link
    ANTI JOIN old_ties AS old
        ON old.feed = link.feed AND old.stix_id = link.stix_id AND old.value = link.value
        AND old.stamp = _stamp(link.modified, link.revoked) AND old.created IS NOT DISTINCT FROM link.created
    LEFT JOIN new_markings AS marked ON marked.feed = link.feed AND marked.stix_id = link.stix_id
    WHERE NOT revoked AND link.value IS NOT NULL
),
malware AS (
    SELECT feed, stix_id AS malware_id, value AS malware, bool_or(is_family) AS is_family, max(level) AS level
    FROM standing
    WHERE type = 'malware'
    GROUP BY ALL
)
SELECT
    tie.feed,
    source AS stix_id,
    malware_id,
    malware,
    malware.is_family,
    _tlp_levels()[nullif(min(coalesce(greatest(tie.level, malware.level), 0)), 0)] AS tlp
FROM standing AS tie
JOIN malware ON malware.feed = tie.feed AND malware_id = targets[1]
WHERE type = 'relationship'
GROUP BY tie.feed, source, malware_id, malware, malware.is_family;

-- The ids of which something else is said than before.
CREATE TABLE relinked AS
SELECT stix_id FROM (FROM new_markings EXCEPT FROM _markings)
UNION SELECT stix_id FROM (FROM _markings EXCEPT FROM new_markings)
UNION SELECT stix_id FROM (FROM new_indications EXCEPT FROM _indications)
UNION SELECT stix_id FROM (FROM _indications EXCEPT FROM new_indications);

CREATE OR REPLACE VIEW _markings AS FROM new_markings;
CREATE OR REPLACE VIEW _indications AS FROM new_indications;
