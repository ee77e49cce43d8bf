-- Of several suppressions, the reason is that of the value's own, else of one given singly, else of the latest.
CREATE MACRO _suppressed_at(moment) AS TABLE
WITH in_force AS MATERIALIZED (FROM _suppressions_at(moment))
SELECT key, max((rule.key = key, rule.set_name IS NULL, rule.recorded_at, rule.reason))[4] AS reason
FROM _covered_by('in_force')
GROUP BY key;
