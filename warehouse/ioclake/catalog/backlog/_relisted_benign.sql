-- Such a file stays withheld, so the feed's new word is checked at once. After that second reply, a week has to pass.
WITH benign AS MATERIALIZED (
    SELECT value, _utc_day(settled_at) AS day FROM _enrichment_state WHERE endpoint = 'file' AND verdict = 'benign'
),
repeated AS MATERIALIZED (
    SELECT value
    FROM api_calls
    SEMI JOIN benign USING (value)
    WHERE outcome IN ('answered', 'no_data', 'refused')
    GROUP BY value
    HAVING count(*) > 1
),
checked AS (FROM repeated UNION ALL SELECT alias FROM _aliases JOIN repeated ON hash = value)
SELECT kind, value
FROM _indicator_summary
JOIN benign USING (value)
WHERE last_seen - day >= CASE WHEN value IN (FROM checked) THEN 7 ELSE 0 END
