SELECT DISTINCT ON (batch, line) batch, line, record
FROM seen
SEMI JOIN kept USING (batch, line)
