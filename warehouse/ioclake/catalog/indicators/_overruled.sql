-- Orders the versions of an object. Of two with one `modified`, a revocation is the later.
CREATE MACRO _stamp(modified, revoked) AS 2 * epoch_us(modified) + coalesce(revoked, false)::INTEGER;

-- For the table named `versions`: those that a newer version of the same object has replaced, and since which feed day.
-- Two rows of one feed and id are the same object if they name the same value, or do not differ in `created`.
-- Otherwise the producer has reused the id. A row with no id or no `modified` is an object by itself.
CREATE MACRO _overruled(versions) AS TABLE
WITH stamped AS NOT MATERIALIZED (
    SELECT feed, stix_id, created, value, _stamp(modified, revoked) AS stamp, feed_date
    FROM query_table(versions)
    WHERE stix_id IS NOT NULL AND modified IS NOT NULL
),
-- Most ids have one version, and get no further than this.
revised AS (
    SELECT
        * EXCLUDE (feed_date),
        -- A revocation ends the other values of its own `modified` only if it names none.
        (stamp >> 1) + CASE WHEN value IS NULL THEN stamp & 1 ELSE 0 END AS age,
        min(feed_date) AS known_on
    FROM stamped
    WHERE hash(stix_id) IN (SELECT hash(stix_id) AS key FROM stamped GROUP BY key HAVING min(stamp) < max(stamp))
    GROUP BY ALL
)
SELECT
    feed,
    stix_id,
    created,
    value,
    stamp,
    least(
        min(known_on) OVER same_value,
        min(known_on) OVER same_created,
        min(CASE WHEN created IS NULL THEN known_on END) OVER same_id,
        CASE WHEN created IS NULL THEN min(known_on) OVER same_id END
    ) AS overruled_on,
    greatest(
        max(stamp) OVER same_value,
        max(stamp) OVER same_created,
        max(CASE WHEN created IS NULL THEN stamp END) OVER same_id,
        CASE WHEN created IS NULL THEN max(stamp) OVER same_id END
    ) & 1 = 1 AS by_revocation
FROM revised
WINDOW
    same_value AS (PARTITION BY feed, stix_id, value ORDER BY stamp DESC RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
    same_created AS (PARTITION BY feed, stix_id, created ORDER BY age DESC RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
    same_id AS (PARTITION BY feed, stix_id ORDER BY age DESC RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
QUALIFY overruled_on IS NOT NULL;
