SELECT file_index, member, list_sort(list_distinct(list(line)))
FROM indexed
WHERE key IN (FROM wanted)
GROUP BY ALL
ORDER BY ALL
