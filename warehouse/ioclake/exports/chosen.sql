CREATE VIEW chosen AS
SELECT
    *,
    list_contains(getvariable('kinds'), kind)
    AND list_contains(getvariable('verdicts'), coalesce(verdict, 'none'))
    AND last_seen BETWEEN getvariable('first_day') AND getvariable('last_day') AS wanted,
    wanted AND reason IS NULL AS exported,
    -- Resolvers, proxies and sensors see a name in punycode.
    CASE WHEN kind = 'domain' THEN host ELSE value END AS wire_value,
    concat_ws(
        '; ',
        'Listed ' || first_seen || CASE WHEN last_seen > first_seen THEN ' to ' || last_seen ELSE '' END,
        'verdict: ' || verdict,
        'family: ' || malware_family
    ) AS description
FROM _export_eligibility
