-- Leaves in _backlog all that has a priority or was listed since the given day, and little else.
CREATE TEMPORARY TABLE priorities AS FROM _priorities;
CREATE OR REPLACE VIEW _priorities AS FROM priorities;
-- A scan skips rows for a range of one column, but not for OR or IN. The range of kinds is domain, ipv4 and ipv6.
CREATE TEMPORARY TABLE candidates AS
FROM _indicator_summary WHERE last_seen >= getvariable('since')
UNION ALL
-- A listed host goes before any pivot, however old it is.
FROM _indicator_summary WHERE last_seen < getvariable('since') AND kind BETWEEN 'domain' AND 'ipv6'
UNION ALL
FROM _indicator_summary
SEMI JOIN priorities USING (value)
WHERE last_seen < getvariable('since') AND kind NOT BETWEEN 'domain' AND 'ipv6';
CREATE OR REPLACE VIEW _candidates AS FROM candidates;
