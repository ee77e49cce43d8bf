-- Leaves in _backlog all that has a priority or was listed since the given day, and little else.
CREATE TEMPORARY TABLE priorities AS FROM _priorities;
CREATE OR REPLACE VIEW _priorities AS FROM priorities;
CREATE TEMPORARY TABLE candidates AS
FROM _indicator_summary
WHERE last_seen >= getvariable('since')
    -- A listed host goes before any pivot, however old it is.
    OR kind IN ('domain', 'ipv4', 'ipv6')
    OR value IN (SELECT value FROM priorities);
CREATE OR REPLACE VIEW _candidates AS FROM candidates;
