-- How many lines name the host of a listed URL, and gave no hit.
SELECT count(DISTINCT (batch, line))
FROM near
ANTI JOIN (SELECT batch, line FROM events SEMI JOIN hits USING (source, line, event)) USING (batch, line)
