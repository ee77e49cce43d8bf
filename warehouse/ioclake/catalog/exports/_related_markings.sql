-- A value that only marked indicators led to would give them away. Any other lead shows that it is known more widely.
-- Where only deleted listings named it or led to it, it keeps the strictest marking that they had.
WITH leads AS (SELECT value, unnest(list_append([link.source FOR link IN led_by], value)) AS source FROM related),
names AS (
    FROM leads
    UNION ALL
    SELECT leads.value, unnest(coalesce(hashes, [key])) FROM leads JOIN _report_index AS known ON known.value = source
),
origins AS (
    SELECT _question(kind, value, host) AS source, tlp, false AS deleted FROM _indicator_summary
    UNION ALL
    SELECT value, tlp, true FROM _deleted_markings
)
SELECT
    value,
    arg_min_null(tlp, CASE WHEN deleted THEN 100 - _strictness(tlp) ELSE _strictness(tlp) END) AS tlp,
    bool_and(deleted) AS deleted
FROM origins
JOIN names USING (source)
GROUP BY value
