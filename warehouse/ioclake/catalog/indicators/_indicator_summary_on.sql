CREATE MACRO _indicator_summary_on(last_day) AS TABLE
WITH versions AS NOT MATERIALIZED (
    SELECT stix_id, modified, feed_date, revoked
    FROM stix_objects
    WHERE feed_date <= last_day AND type = 'indicator'
),
-- The newest version of an id decides, whichever day brought it. Ids never revoked need no decision.
decided AS (
    SELECT stix_id, max((coalesce(modified, _day_start(feed_date)), revoked))[2] AS revoked
    FROM versions
    WHERE stix_id IN (SELECT stix_id FROM versions WHERE revoked)
    GROUP BY stix_id
),
judged AS (
    SELECT
        listings.* EXCLUDE (revoked),
        coalesce(decided.revoked, listings.revoked) AS withdrawn,
        NOT withdrawn AND NOT coalesce(valid_until <= valid_from, false) AS stands,
        -- Orders a value's listings: those that stand come after those that do not, then by day.
        stands::INTEGER * 10000000 + (feed_date - DATE '0001-01-01') AS recency,
        -- Within a day, by the producer's clock. The hash settles a tie the same way in any order of rows.
        (recency::HUGEINT << 96) + (coalesce(epoch_us(modified), 0)::HUGEINT << 32)
            + (hash(labels, confidence, family) >> 32) AS place
    FROM listings
    LEFT JOIN decided USING (stix_id)
    WHERE feed_date <= last_day
),
summed AS (
    SELECT
        kind,
        value,
        host,
        canonical_url,
        max(CASE WHEN NOT withdrawn THEN file_hash END) AS file_hash,
        min(feed_date) AS first_seen,
        max(feed_date) AS last_seen,
        count(*) AS times_listed,
        bool_and(withdrawn) AS revoked,
        coalesce(bool_and(CASE WHEN stands THEN conditional END), bool_and(conditional)) AS conditional,
        min(CASE WHEN stands THEN coalesce(valid_from, _day_start(feed_date)) END) AS valid_from,
        max(recency) AS newest,
        max(CASE WHEN valid_until IS NULL THEN recency END) AS newest_open,
        -- One number for the pair (recency, end): max() of a struct costs several times as much.
        max((recency::HUGEINT << 64) + epoch_us(valid_until) + (1::HUGEINT << 62)) AS newest_end,
        arg_max(family, place) AS feed_family,
        arg_max(labels, CASE WHEN len(labels) > 0 THEN place END) AS labels,
        arg_max(confidence, place) AS confidence,
        max(list_position(_tlp_levels(), tlp)) AS strictest
    FROM judged
    GROUP BY kind, value, host, canonical_url
),
-- Counting distinct days for every value would double the time. Few are listed twice in a day, and a hash finds those.
dated AS NOT MATERIALIZED (SELECT kind, value, feed_date FROM listings WHERE feed_date <= last_day),
repeats AS (
    SELECT kind, value, count(*) - count(DISTINCT feed_date) AS repeats
    FROM dated
    WHERE hash(value, feed_date) IN (SELECT hash(value, feed_date) AS key FROM dated GROUP BY key HAVING count(*) > 1)
    GROUP BY kind, value
)
SELECT
    kind,
    value,
    host,
    canonical_url,
    file_hash,
    first_seen,
    last_seen,
    (times_listed - coalesce(repeats, 0))::INTEGER AS days_listed,
    revoked,
    conditional,
    valid_from,
    CASE WHEN newest_end >> 64 = newest THEN
        make_timestamptz((newest_end - (newest::HUGEINT << 64) - (1::HUGEINT << 62))::BIGINT)
    END AS valid_until,
    CASE WHEN newest_open = newest THEN DATE '0001-01-01' + (newest % 10000000)::INTEGER END AS open_since,
    coalesce(_is_private(host), kind = 'url') AS private,
    _sort_key(kind, value, host) AS sort_key,
    feed_family,
    coalesce(labels, []) AS labels,
    confidence,
    _tlp_levels()[strictest] AS tlp
FROM summed
LEFT JOIN repeats USING (kind, value);
