-- For each month of one endpoint's answers: those that are the latest, and the files that hold any of the month's.
SELECT
    strftime(fetched_at, '%Y-%m') AS month,
    list_sort(list(answer_id) FILTER (answer_id IN (SELECT answer_id FROM _latest_answers WHERE endpoint = $1))),
    list_sort(list(DISTINCT stored_in))
FROM read_parquet([{files}], filename = 'stored_in', hive_partitioning = false)
GROUP BY month
