-- One row per value and ordered pair of feeds, for the rows of _feed_values in the table named `credited`.
-- The lead is NULL if the later feed was not being collected when the value first appeared: it may have had it too.
CREATE MACRO _feed_leads(credited) AS TABLE
WITH common AS (
    SELECT one.feed, other.feed AS other_feed, list(feed_date) AS days
    FROM _collected_days AS one
    JOIN _collected_days AS other USING (feed_date)
    WHERE one.feed <> other.feed
    GROUP BY one.feed, other.feed
),
pairs AS (
    SELECT subject, one.feed, other.feed AS other_feed, one.first_day AS own_day, other.first_day AS other_day
    FROM query_table(credited) AS one
    JOIN query_table(credited) AS other USING (subject)
    WHERE one.feed <> other.feed
),
-- Far fewer than the values, which matters since each goes through the days.
spans AS (
    SELECT
        feed,
        other_feed,
        own_day,
        other_day,
        sign(other_day - own_day)
        * len([day FOR day IN days IF least(own_day, other_day) <= day AND day < greatest(own_day, other_day)])
            AS lead_days
    FROM (SELECT DISTINCT feed, other_feed, own_day, other_day FROM pairs)
    JOIN common USING (feed, other_feed)
    WHERE list_contains(days, least(own_day, other_day))
)
SELECT subject, feed, other_feed, other_day <= own_day AS other_had_it, lead_days
FROM pairs
LEFT JOIN spans USING (feed, other_feed, own_day, other_day);
