-- The values that are listed more than once, as claims: what one source says of a value for one stretch of time.
CREATE OR REPLACE TABLE claims AS
WITH placed AS (
    SELECT
        *,
        -- Newest first, by the producer's clock and then by day. The hash settles a tie alike in any order of rows.
        ((epoch_us(coalesce(modified, _day_start(feed_date))) + (1::BIGINT << 56))::HUGEINT << 64)
            + ((feed_date - DATE '0001-01-01')::BIGINT << 32) + (hash(labels, confidence, family) >> 32)::BIGINT AS place,
        -- Stretches that began by the time they were listed leave no gap between them any more. A later one may.
        CASE WHEN valid_from > greatest(_day_start(feed_date), modified) THEN valid_from END AS late_start
    FROM judged
    WHERE hash(value) IN (SELECT key FROM repeated WHERE key % $parts = $part)
),
stretches AS (
    SELECT
        kind, value, host, canonical_url, source, exportable, fate, conditional, context, late_start,
        bool_or(downloaded) AS downloaded,
        min(feed) AS first_feed,
        max(feed) AS last_feed,
        min(valid_from) AS valid_from,
        max(valid_until) AS valid_until,
        max(open_since) AS open_since,
        max(strlen(file_hash) || file_hash) AS file_hash,
        max(level) AS level,
        max(pap_level) AS pap_level,
        list(DISTINCT statements) FILTER (statements IS NOT NULL) AS statements,
        arg_max(family, place) AS family,
        arg_max(shared_family, place) AS shared_family,
        max(CASE WHEN family IS NOT NULL THEN place END) AS family_place,
        arg_max(labels, CASE WHEN len(labels) > 0 THEN place END) AS labels,
        max(CASE WHEN len(labels) > 0 THEN place END) AS labels_place,
        arg_max(confidence, place) AS confidence,
        max(CASE WHEN confidence IS NOT NULL THEN place END) AS confidence_place
    FROM placed
    GROUP BY kind, value, host, canonical_url, source, exportable, fate, conditional, context, late_start
),
-- A source's markings are the strictest that it ever gave. The rest comes from its objects that fare best.
marked AS (
    SELECT * REPLACE (
        bool_or(downloaded) OVER one_source AS downloaded,
        min(first_feed) OVER one_source AS first_feed,
        max(last_feed) OVER one_source AS last_feed,
        max(level) OVER one_source AS level,
        max(pap_level) OVER one_source AS pap_level,
        list(statements) FILTER (statements IS NOT NULL) OVER one_source AS statements
    )
    FROM stretches
    WINDOW one_source AS (PARTITION BY kind, value, source)
    QUALIFY fate = max(fate) OVER one_source
)
SELECT
    kind, value, host, canonical_url, source, exportable, fate, conditional, context, late_start, downloaded,
    valid_from, valid_until, open_since, level, pap_level,
    if(first_feed = last_feed, [first_feed], [first_feed, last_feed]) AS feeds,
    substr(max(file_hash) OVER one_source, 3) AS file_hash,
    list_sort(list_distinct(flatten(flatten(statements)))) AS statements,
    arg_max(family, family_place) OVER one_source AS family,
    arg_max(shared_family, family_place) OVER one_source AS shared_family,
    coalesce(arg_max(labels, labels_place) OVER one_source, []) AS labels,
    arg_max(confidence, confidence_place) OVER one_source AS confidence
FROM marked
WINDOW one_source AS (PARTITION BY kind, value, source);
