-- One that failed as a check goes behind the others: the service may really have forgotten it.
SELECT value
FROM api_calls
WHERE api = $1
    AND value NOT IN (SELECT unnest([value, host]) FROM _indicator_summary WHERE NOT _may_ask(tlp, pap, downloaded) EXCEPT SELECT NULL)
GROUP BY value
HAVING bool_or(outcome = 'answered')
ORDER BY count(*) FILTER (outcome <> 'answered'), bool_and(reason = 'request'), max(called_at) DESC
LIMIT 1
