-- A key has a span for each day on which one of its suppressions ends. Its spans do not overlap.
-- Of several suppressions, the reason is that of the value's own, else of one given singly, else of the latest.
WITH recorded_rules AS MATERIALIZED (FROM _suppressions_at(TIMESTAMPTZ 'infinity')),
by_end AS (
    SELECT
        key,
        coalesce(_day_start(rule.until + 1), 'infinity') AS ends,
        max((rule.key = key, rule.set_name IS NULL, rule.recorded_at, rule.reason)) AS best
    FROM _covered_by('recorded_rules')
    GROUP BY ALL
)
SELECT
    key,
    (max(best) OVER latest_first)[4] AS reason,
    coalesce(lead(ends) OVER latest_first, '-infinity') AS starts,
    ends
FROM by_end
WINDOW latest_first AS (PARTITION BY key ORDER BY ends DESC)
ORDER BY key
