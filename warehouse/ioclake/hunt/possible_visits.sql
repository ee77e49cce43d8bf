-- The records that may show only a host, where that host would be a hit.
INSERT INTO kept
WITH hosts AS MATERIALIZED (SELECT DISTINCT host FROM near WHERE may_be_pathless),
urls AS (SELECT *, true AS by_host FROM _on_hosts('hosts') WHERE kind = 'url')
SELECT batch, line, piece FROM near WHERE may_be_pathless AND host IN (SELECT host FROM _as_hits('urls') WHERE is_hit)
