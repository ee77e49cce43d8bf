-- A value that only marked indicators led to would give them away. Any other lead shows that it is known more widely.
WITH leads AS (SELECT value, unnest(led_by).source AS source FROM related),
names AS (FROM leads UNION ALL SELECT leads.value, unnest(hashes) FROM leads JOIN _report_index ON key = source)
SELECT names.value, arg_min_null(tlp, _strictness(tlp)) AS tlp
FROM _indicator_summary AS summary
JOIN names ON source = _question(kind, summary.value, host)
GROUP BY names.value
