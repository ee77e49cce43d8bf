CREATE MACRO lookup(query) AS TABLE
WITH spelled AS (FROM _canonicalize(query))
SELECT unnest(indicator), match
FROM _found('spelled', true)
QUALIFY _is_best(match, is_host, indicator.kind, grade, min(grade) OVER ())
ORDER BY grade, indicator.active DESC, indicator.last_seen DESC, indicator.value;
