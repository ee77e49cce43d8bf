WITH credited AS MATERIALIZED (FROM _feed_values),
sizes AS (
    SELECT feed, count(subject) AS listed, row_number() OVER (ORDER BY way <> 'service', feed) AS place
    FROM feeds
    LEFT JOIN credited USING (feed)
    GROUP BY feed, way
)
SELECT
    one.feed,
    other.feed AS other_feed,
    count(subject) AS shared,
    count(subject) / nullif(one.listed, 0) AS feed_share,
    count(subject) / nullif(other.listed, 0) AS other_share,
    count(lead_days) AS compared,
    count(*) FILTER (lead_days > 0) AS feed_first,
    count(*) FILTER (lead_days < 0) AS other_first,
    median(lead_days) AS median_lead_days
FROM sizes AS one
JOIN sizes AS other ON one.place < other.place
LEFT JOIN _feed_leads('credited') AS leads ON leads.feed = one.feed AND leads.other_feed = other.feed
GROUP BY one.place, other.place, one.feed, other.feed, one.listed, other.listed
ORDER BY one.place, other.place
