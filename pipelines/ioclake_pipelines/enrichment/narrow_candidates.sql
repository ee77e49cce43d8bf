-- Leaves in _backlog all that has a priority or was listed since the given day, and little else.
CREATE TEMPORARY TABLE priorities AS FROM _priorities;
CREATE OR REPLACE VIEW _priorities AS FROM priorities;
-- Three scans whose filters reach the Parquet reader cost less than one with OR. A repeated row does no harm.
CREATE TEMPORARY TABLE candidates AS
FROM _indicator_summary WHERE last_seen >= getvariable('since')
UNION ALL
-- A listed host goes before any pivot, however old it is.
FROM _indicator_summary WHERE kind IN ('domain', 'ipv4', 'ipv6')
UNION ALL
FROM _indicator_summary SEMI JOIN priorities USING (value);
CREATE OR REPLACE VIEW _candidates AS FROM candidates;
