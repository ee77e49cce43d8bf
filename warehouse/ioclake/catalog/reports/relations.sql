SELECT source, relation, target, max(fetched_at) AS fetched_at
FROM _links
WHERE answer_id IN (SELECT answer_id FROM _latest_answers)
GROUP BY source, relation, target
