CREATE MACRO _suppressed_at(moment) AS TABLE
SELECT * EXCLUDE (suppressed, sequence)
FROM suppression_history
WHERE recorded_at <= moment
QUALIFY row_number() OVER (PARTITION BY key ORDER BY sequence DESC NULLS LAST, recorded_at DESC) = 1 AND suppressed;
