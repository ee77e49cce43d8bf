-- Takes the name of the candidates' view, a person's condition, and the condition of what the format can carry.
CREATE VIEW chosen AS
WITH spelled AS (
    SELECT
        *,
        coalesce(
            list_contains(getvariable('kinds'), kind)
            AND list_contains(getvariable('verdicts'), coalesce(verdict, 'none'))
            AND coalesce(last_seen, _utc_day(answered_at)) BETWEEN getvariable('first_day') AND getvariable('last_day')
            AND {condition},
            false
        ) AS wanted,
        -- Resolvers, proxies and sensors see a name in punycode.
        CASE WHEN kind = 'domain' THEN host ELSE value END AS wire_value
    FROM {candidates} AS indicators
),
judged AS (
    SELECT * REPLACE (
        CASE
            WHEN reason <> 'tlp' THEN reason
            WHEN list_position(_tlp_levels(), tlp) > list_position(_tlp_levels(), getvariable('max_tlp')) THEN 'tlp'
            WHEN NOT ({carried}) THEN 'unwritable'
        END AS reason
    )
    FROM spelled
)
SELECT
    *,
    wanted AND reason IS NULL AS exported,
    concat_ws(
        '; ',
        'TLP:' || upper(tlp),
        coalesce(
            'Listed ' || first_seen || CASE WHEN last_seen > first_seen THEN ' to ' || last_seen ELSE '' END,
            'Not listed, but in a report of ' || _utc_day(answered_at)
        ),
        'verdict: ' || verdict,
        'family: ' || family
    ) AS description
FROM judged
