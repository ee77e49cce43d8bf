-- Takes a feed, and a day or NULL. Of its values and their hosts, only those that the answers keep anyway.
WITH going AS (SELECT value FROM listings WHERE feed = $1 AND feed_date = coalesce($2::DATE, feed_date)),
names AS (
    SELECT unnest([_question(kind, value, host), canonical_url, host]) AS value, tlp
    FROM _indicator_summary
    SEMI JOIN going USING (value)
)
FROM names WHERE value IN (SELECT value FROM _enrichment_state UNION ALL SELECT key FROM _report_index)
EXCEPT
SELECT value, tlp FROM _deleted_markings
