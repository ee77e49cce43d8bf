CREATE MACRO active_on(day) AS TABLE
-- What each suppression covers is worked out apart from the day, so that `day` can be a column.
WITH ever_suppressed AS (FROM suppression_history WHERE suppressed),
covered AS (SELECT key, rule.key AS rule_key, rule.recorded_at AS recorded_at FROM _covered_by('ever_suppressed'))
SELECT kind, value, host, first_seen, last_seen, days_listed, _utc_day(expires_at) AS expires_on, conditional
FROM (
    SELECT
        kind,
        value,
        host,
        coalesce(canonical_url, host, value) AS key,
        min(feed_date) AS first_seen,
        max(feed_date) AS last_seen,
        count(DISTINCT feed_date)::INTEGER AS days_listed,
        max(ends_at) AS expires_at,
        bool_and(conditional) FILTER (valid_from < _day_start(as_of + 1) AND ends_at > _day_start(as_of)) AS conditional
    FROM (
        SELECT
            *,
            CASE WHEN NOT (revoked OR void OR coalesce(overruled_on <= as_of, false)) THEN
                coalesce(valid_until, _expires_at(kind, NULL, feed_date))
            END AS ends_at
        FROM _holdings
        JOIN (SELECT day::DATE AS as_of) ON feed_date <= as_of
    )
    GROUP BY kind, value, host, canonical_url
)
-- It is NULL where no object held the value on that day.
WHERE conditional IS NOT NULL AND key NOT IN (
    SELECT covered.key
    FROM covered
    JOIN _suppressions_at(_day_start(day::DATE + 1)) AS rules
        ON rules.key = rule_key AND rules.recorded_at = covered.recorded_at
    WHERE until IS NULL OR day::DATE <= until
);
