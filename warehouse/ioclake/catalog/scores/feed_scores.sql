WITH credited AS MATERIALIZED (FROM _feed_values),
rivalled AS (
    SELECT
        feed,
        subject,
        -- A feed is not first if another had the value before the two could be compared.
        CASE WHEN NOT bool_or(other_had_it AND lead_days IS NULL) THEN min(lead_days) END AS lead_days
    FROM _feed_leads('credited')
    GROUP BY feed, subject
)
SELECT
    feeds.feed,
    count(credited.subject) AS listed,
    count(credited.subject) - count(rivalled.subject) AS only_here,
    count(lead_days) AS compared,
    count(*) FILTER (lead_days > 0) AS "first",
    avg((lead_days > 0)::INTEGER) AS first_share,
    median(lead_days) AS median_lead_days,
    avg(revoked::INTEGER) AS revoked_share,
    avg(benign::INTEGER) AS benign_share,
    avg(suppressed::INTEGER) AS suppressed_share,
    count(*) FILTER (credited.sighted) AS sighted,
    count(*) FILTER (credited.sighted AND rivalled.subject IS NULL) AS sighted_only_here,
    count(*) FILTER (judged) AS with_verdict
FROM feeds
LEFT JOIN credited ON credited.feed = feeds.feed
LEFT JOIN rivalled ON rivalled.feed = credited.feed AND rivalled.subject = credited.subject
GROUP BY feeds.feed, way
ORDER BY way <> 'service', feeds.feed
