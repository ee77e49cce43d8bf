-- Leaves the table `changes`: how `sent_listings` differs from what the feed held.
CREATE TEMP VIEW history AS FROM listings WHERE feed = getvariable('feed') AND membership IS NOT NULL;

CREATE TEMP TABLE held AS
FROM history
QUALIFY row_number() OVER (PARTITION BY kind, value ORDER BY modified DESC) = 1 AND membership = 'joined';

-- In STIX, an id's newest version counts, and several objects may name one value.
CREATE TEMP TABLE listed AS
SELECT * EXCLUDE (feed, feed_date, created, modified, membership) REPLACE (
    getvariable('levels')[max(list_position(getvariable('levels'), tlp)) OVER (PARTITION BY kind, value)] AS tlp
)
FROM (
    FROM sent_listings
    QUALIFY stix_id IS NULL
        OR modified IS NULL
        OR modified = max(modified) OVER (PARTITION BY stix_id, created)
)
QUALIFY row_number() OVER (
    PARTITION BY kind, value ORDER BY revoked, conditional, valid_until DESC NULLS FIRST, stix_id
) = 1;

-- A comment or a score that changes with each download is no change: it would store the whole list every day.
CREATE TEMP TABLE changes AS
SELECT listed.*, 'joined' AS membership
FROM listed
ANTI JOIN held
    ON listed.kind = held.kind
    AND listed.value = held.value
    AND hash(listed.labels, listed.family, listed.tlp, listed.pap, listed.marking_refs, listed.file_hash,
        listed.valid_until, listed.revoked, listed.conditional)
    = hash(held.labels, held.family, held.tlp, held.pap, held.marking_refs, held.file_hash,
        held.valid_until, held.revoked, held.conditional)
UNION ALL BY NAME
SELECT kind, value, host, canonical_url, false AS revoked, false AS conditional, 'left' AS membership
FROM held
ANTI JOIN listed USING (kind, value);

SELECT
    (SELECT count(*) FROM held),
    (SELECT count(*) FROM listed),
    count(*) FILTER (membership = 'joined'),
    count(*) FILTER (membership = 'left'),
    (SELECT max(modified) FROM history)
FROM changes
