-- The rows of the summary. Most values are listed once, and need no summing.
SELECT
    * EXCLUDE (feeds, family, labels),
    coalesce(all_feeds, claim.feeds) AS feeds,
    if(exportable, claim.feeds, []) AS shared_feeds,
    fate = 'revoked' AS revoked,
    fate = 'superseded' AS superseded,
    CASE WHEN kind = 'range' THEN _touches_private(value) ELSE coalesce(_is_private(host), kind = 'url') END AS private,
    _sort_key(kind, value, host) AS sort_key,
    family AS feed_family,
    coalesce(labels, []) AS labels,
    _tlp_levels()[level] AS tlp,
    _tlp_levels()[pap_level] AS pap
FROM (
    SELECT *, [feed] AS feeds, feed_date AS first_seen, feed_date AS last_seen, 1 AS days_listed
    FROM judged
    WHERE hash(value) NOT IN (SELECT key FROM repeated)
    UNION ALL BY NAME
    FROM merged
) AS claim
