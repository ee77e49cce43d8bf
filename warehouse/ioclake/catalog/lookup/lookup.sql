CREATE MACRO lookup(query) AS TABLE
WITH spelled AS (FROM _canonicalize(query))
SELECT unnest(indicator), match
FROM _found('spelled', true)
QUALIFY grade = min(grade) OVER ()
ORDER BY indicator.active DESC, indicator.last_seen DESC, indicator.value;
