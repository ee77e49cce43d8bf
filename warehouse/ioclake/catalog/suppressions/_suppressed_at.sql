CREATE MACRO _suppressed_at(moment) AS TABLE
SELECT key, reason FROM _spans_at(moment) WHERE starts < moment AND moment <= ends;
