SELECT DISTINCT ON (batch, line, piece) batch, line, piece, record
FROM seen
SEMI JOIN kept USING (batch, line, piece)
