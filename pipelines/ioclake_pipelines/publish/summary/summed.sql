-- The rows of the summary. Most values are listed once, and need no summing.
SELECT
    * EXCLUDE (feeds, family, labels),
    all_feeds AS feeds,
    CASE WHEN exportable THEN claim.feeds END AS shared_feeds,
    fate = 'revoked' AS revoked,
    fate = 'superseded' AS superseded,
    CASE WHEN kind = 'range' THEN _touches_private(value) ELSE coalesce(_is_private(host), kind = 'url') END AS private,
    _sort_key(kind, value, host) AS sort_key,
    family AS feed_family,
    coalesce(labels, []) AS labels,
    _tlp_levels()[level] AS tlp,
    _tlp_levels()[pap_level] AS pap
FROM (
    SELECT
        * REPLACE (CASE WHEN statements IS NOT NULL THEN to_json(statements) END AS statements),
        feed AS feeds,
        feed AS all_feeds,
        feed_date AS first_seen,
        feed_date AS last_seen,
        1 AS days_listed
    FROM judged
    WHERE hash(value) NOT IN (SELECT key FROM repeated)
    UNION ALL BY NAME
    FROM merged
) AS claim
