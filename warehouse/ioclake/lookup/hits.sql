SELECT question, reading, match, inactive_reason, unnest(indicator)
FROM observables
JOIN _found('observables', true) AS found
    ON observables.hash IS NOT DISTINCT FROM found.hash AND observables.host IS NOT DISTINCT FROM found.host
    AND observables.url IS NOT DISTINCT FROM found.url AND observables.is_host = found.is_host
QUALIFY getvariable('every_grade') OR (
    reading = arg_min(reading, (grade, reading)) OVER (PARTITION BY question)
    AND _is_best(grade, min(grade) OVER (PARTITION BY question), found.is_host, indicator.kind)
)
ORDER BY grade, indicator.active DESC, indicator.last_seen DESC, indicator.value
