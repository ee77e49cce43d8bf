-- The values that are listed more than once: what each source says of one, for each stretch of time.
CREATE TABLE stretches AS
WITH placed AS (
    SELECT
        *,
        -- Newest first, by the producer's clock and then by day. The hash settles a tie alike in any order of rows.
        ((epoch_us(coalesce(modified, _day_start(feed_date))) + (1::BIGINT << 56))::HUGEINT << 64)
            + ((feed_date - DATE '0001-01-01')::BIGINT << 32) + (hash(labels, confidence, family) >> 32)::BIGINT AS place,
        -- Stretches that began by the time they were listed leave no gap between them any more. A later one may.
        CASE WHEN valid_from > greatest(_day_start(feed_date), modified) THEN valid_from END AS late_start
    FROM judged
    WHERE hash(value) IN (FROM repeated)
)
SELECT
    kind, value, host, canonical_url, source, exportable, fate, conditional, context, late_start, statements,
    bool_or(downloaded) AS downloaded,
    min(feed) AS first_feed,
    max(feed) AS last_feed,
    min(valid_from) AS valid_from,
    max(valid_until) AS valid_until,
    max(open_since) AS open_since,
    max(strlen(file_hash) || file_hash) AS file_hash,
    max(level) AS level,
    max(pap_level) AS pap_level,
    arg_max(family, place) AS family,
    arg_max(shared_family, place) AS shared_family,
    max(CASE WHEN family IS NOT NULL THEN place END) AS family_place,
    arg_max(labels, CASE WHEN len(labels) > 0 THEN place END) AS labels,
    max(CASE WHEN len(labels) > 0 THEN place END) AS labels_place,
    arg_max(confidence, place) AS confidence,
    max(CASE WHEN confidence IS NOT NULL THEN place END) AS confidence_place
FROM placed
GROUP BY kind, value, host, canonical_url, source, exportable, fate, conditional, context, late_start, statements;

CREATE TABLE dated AS
SELECT kind, value, min(feed_date) AS first_seen, max(feed_date) AS last_seen, count(*)::INTEGER AS days_listed
FROM (SELECT DISTINCT kind, value, feed_date FROM listings WHERE hash(value) IN (FROM repeated))
GROUP BY ALL;
