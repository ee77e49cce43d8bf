-- One row for each value in `claims`. Its first claim is the row itself, and where several stand, all are kept.
WITH rivalled AS MATERIALIZED (SELECT value FROM claims GROUP BY value HAVING count(*) > 1),
-- What can be exported comes first, so that no other feed can unblock a value. Then the service, then the least restricted.
ranked AS MATERIALIZED (
    SELECT *, row_number() OVER (
        PARTITION BY kind, value
        ORDER BY fate DESC, exportable DESC, context, conditional AND _endpoint(kind) <> 'file', source <> '',
            _labelled_benign(labels), level NULLS FIRST, source, conditional, late_start NULLS FIRST,
            valid_from, valid_until, open_since
    ) AS rank
    FROM claims
    SEMI JOIN rivalled USING (value)
),
together AS (
    SELECT
        kind,
        value,
        bool_or(downloaded) AS downloaded,
        array_to_string(list_sort(list_distinct(string_split(string_agg(feeds, ','), ','))), ',') AS all_feeds,
        -- It is shown where a source names no family, but is never that source's shared_family.
        arg_min(CASE WHEN level IS DISTINCT FROM _level('red') THEN family END, rank) AS any_family,
        list({
            'rank': rank,
            'feeds': string_split(feeds, ','),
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
    FROM ranked
    GROUP BY kind, value
)
SELECT * REPLACE (to_json(statements) AS statements)
FROM (
    SELECT *, feeds AS all_feeds FROM claims ANTI JOIN rivalled USING (value)
    UNION ALL BY NAME
    SELECT
        ranked.* EXCLUDE (rank, downloaded, family),
        together.downloaded,
        all_feeds,
        coalesce(family, any_family) AS family,
        CASE WHEN len(standing) > 1 THEN to_json(list_sort(standing)) END AS claims
    FROM ranked
    JOIN together USING (kind, value)
    WHERE rank = 1
)
JOIN dated USING (kind, value)
