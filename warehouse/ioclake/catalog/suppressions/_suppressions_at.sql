-- The latest record of a value decides, and that of a set. Format 1 kept no sequence.
CREATE MACRO _suppressions_at(moment) AS TABLE
WITH recorded AS NOT MATERIALIZED (
    SELECT
        *,
        coalesce('set ' || set_name, 'key ' || key) AS subject,
        coalesce(sequence, epoch_us(recorded_at)) AS position
    FROM suppression_history
    WHERE recorded_at <= moment
)
SELECT recorded_at, kind, value, key, reason, scope, set_name, author, until
FROM recorded
JOIN (SELECT subject, max(position) AS position FROM recorded GROUP BY subject) USING (subject, position)
WHERE suppressed;
