SELECT api, field, problem, count(*) AS answers
FROM answer_drift
WHERE fetched_at >= _day_start(_today() - 7)
GROUP BY ALL
ORDER BY answers DESC, api, field
