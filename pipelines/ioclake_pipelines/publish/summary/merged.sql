-- One row for each value in `claims`. Its first claim is the row itself, and where several stand, all are kept.
WITH dated AS (
    SELECT kind, value, min(feed_date) AS first_seen, max(feed_date) AS last_seen, count(*)::INTEGER AS days_listed
    FROM (SELECT DISTINCT kind, value, feed_date FROM listings SEMI JOIN claims USING (value))
    GROUP BY ALL
),
rivalled AS MATERIALIZED (SELECT value FROM claims GROUP BY value HAVING count(*) > 1),
-- What can be exported comes first, so that no other feed can unblock a value. Then the service, then the least restricted.
ranked AS (
    SELECT *, row_number() OVER (
        PARTITION BY kind, value
        ORDER BY fate DESC, exportable DESC, context, conditional AND _endpoint(kind) <> 'file', source <> '',
            _labelled_benign(labels), level NULLS FIRST, source, conditional, late_start NULLS FIRST
    ) AS rank
    FROM claims
    SEMI JOIN rivalled USING (value)
),
-- A family that another source names is shown where a source names none, but is never its shared_family.
filled AS MATERIALIZED (
    SELECT * REPLACE (
        coalesce(family, arg_min(CASE WHEN level IS DISTINCT FROM _level('red') THEN family END, rank) OVER one_value) AS family
    )
    FROM ranked
    WINDOW one_value AS (PARTITION BY kind, value)
),
together AS (
    SELECT
        kind,
        value,
        bool_or(downloaded) AS downloaded,
        list_sort(list_distinct(flatten(list(feeds)))) AS all_feeds,
        list({
            'rank': rank,
            'feeds': feeds,
            'shared_feeds': if(exportable, feeds, []),
            'exportable': exportable,
            'context': context,
            'conditional': conditional,
            'valid_from': valid_from,
            'valid_until': valid_until,
            'open_since': open_since,
            'family': family,
            'shared_family': shared_family,
            'labels': labels,
            'confidence': confidence,
            'tlp': _tlp_levels()[level],
            'pap': _tlp_levels()[pap_level],
            'statements': statements
        }) FILTER (fate = 'stands') AS standing
    FROM filled
    GROUP BY kind, value
)
SELECT * REPLACE (
    array_to_string(feeds, ',') AS feeds,
    array_to_string(all_feeds, ',') AS all_feeds,
    to_json(statements) AS statements
)
FROM (
    SELECT *, feeds AS all_feeds FROM claims ANTI JOIN rivalled USING (value)
    UNION ALL BY NAME
    SELECT
        filled.* EXCLUDE (rank, downloaded),
        together.downloaded,
        all_feeds,
        CASE WHEN len(standing) > 1 THEN to_json(list_sort(standing)) END AS claims
    FROM filled
    JOIN together USING (kind, value)
    WHERE rank = 1
)
JOIN dated USING (kind, value)
