WITH matched AS (FROM _matches('observables', true)),
described AS (FROM _described('matched'))
SELECT
    question,
    reading,
    found.* EXCLUDE (observable, grade, reason),
    CASE WHEN match = 'related' AND NOT suppressed THEN 'not_listed' ELSE reason END AS withheld,
    _is_best(grade, min(grade) OVER (PARTITION BY question), observable.is_host, kind) AS is_best
FROM observables AS asked
JOIN _with_withholding('described') AS found
    ON asked.hash IS NOT DISTINCT FROM observable.hash AND asked.host IS NOT DISTINCT FROM observable.host
    AND asked.url IS NOT DISTINCT FROM observable.url AND asked.is_host = observable.is_host
QUALIFY reading = arg_min(reading, (grade, reading)) OVER (PARTITION BY question) AND (is_best OR kind <> 'url')
ORDER BY grade, active DESC, last_seen DESC, value
