-- A source's markings are the strictest that it ever gave. The rest comes from its objects that fare best.
CREATE OR REPLACE TABLE claims AS
WITH part AS NOT MATERIALIZED (FROM stretches WHERE hash(value) % $parts = $part),
marked AS (
    SELECT
        kind,
        value,
        source,
        max(fate) AS fate,
        bool_or(downloaded) AS downloaded,
        concat_ws(',', min(first_feed), nullif(max(last_feed), min(first_feed))) AS feeds,
        max(level) AS level,
        max(pap_level) AS pap_level,
        list_sort(list_distinct(flatten(list(statements) FILTER (statements IS NOT NULL)))) AS statements
    FROM part
    GROUP BY kind, value, source
),
best AS MATERIALIZED (
    SELECT part.* EXCLUDE (downloaded, level, pap_level, statements), marked.* EXCLUDE (kind, value, source, fate)
    FROM part
    JOIN marked USING (kind, value, source, fate)
),
described AS (
    SELECT
        kind,
        value,
        source,
        substr(max(file_hash), 3) AS file_hash,
        arg_max(family, family_place) AS family,
        arg_max(shared_family, family_place) AS shared_family,
        coalesce(arg_max(labels, labels_place), []) AS labels,
        arg_max(confidence, confidence_place) AS confidence
    FROM best
    GROUP BY ALL
)
SELECT
    described.*, host, canonical_url, exportable, fate, conditional, context, late_start, downloaded, feeds,
    valid_from, valid_until, open_since, level, pap_level, statements
FROM best
JOIN described USING (kind, value, source);
