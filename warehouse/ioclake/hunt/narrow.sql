WITH wanted AS (
    SELECT hash(token) AS hash FROM landmarks
    UNION ALL
    SELECT _tail(token) FROM domains
    UNION ALL
    SELECT hash(value) FROM _sought WHERE host IS NULL
    UNION ALL
    SELECT hash(key) FROM _report_index WHERE hashes IS NOT NULL
)
SELECT file_index, member, list_sort(list_distinct(list(line)))
FROM indexed
WHERE key IN (SELECT _short(hash) FROM wanted)
GROUP BY ALL
ORDER BY ALL
