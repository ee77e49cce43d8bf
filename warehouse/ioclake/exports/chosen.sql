-- Takes the name of the candidates' view, a person's condition, and the condition of what the format can carry.
CREATE VIEW judged WITH (DEFER_BINDING) AS
WITH spelled AS (
    SELECT
        *,
        coalesce(
            list_contains(getvariable('verdicts'), coalesce(verdict, 'none'))
            AND coalesce(last_seen, _utc_day(answered_at)) <= getvariable('last_day')
            AND (coalesce(last_seen, _utc_day(answered_at)) >= getvariable('first_day') OR on_polled_list)
            AND {condition},
            false
        ) AS matches,
        -- Resolvers, proxies and sensors see a name in punycode.
        CASE WHEN kind = 'domain' THEN host ELSE value END AS wire_value
    FROM (
        -- What a restricted feed or object says of a value does not leave with it.
        SELECT * REPLACE (shared_family AS family, CASE WHEN shared_family IS NOT NULL THEN family_source END AS family_source)
        FROM {candidates}
    ) AS indicators
)
SELECT
    * REPLACE (coalesce(reason, CASE WHEN NOT ({carried}) THEN 'unwritable' END) AS reason),
    concat_ws(
        '; ',
        'TLP:' || upper(tlp),
        'PAP:' || upper(pap),
        coalesce(
            CASE WHEN on_polled_list THEN 'Listed since ' || first_seen END,
            'Listed ' || first_seen || CASE WHEN last_seen > first_seen THEN ' to ' || last_seen ELSE '' END,
            'Not listed, but in a report of ' || _utc_day(answered_at)
        ),
        'verdict: ' || verdict,
        'family: ' || family
    ) AS description
FROM spelled;

CREATE MACRO chosen_from(rows) AS TABLE
SELECT *, matches AND list_contains(getvariable('kinds'), kind) AS wanted, wanted AND reason IS NULL AS exported
FROM query_table(rows);

CREATE VIEW chosen WITH (DEFER_BINDING) AS FROM chosen_from('judged');

-- A consumer that was given one of these before it was marked has to be told its value once more, to drop it.
CREATE VIEW restricted WITH (DEFER_BINDING) AS SELECT kind, value, wire_value, tlp FROM chosen WHERE NOT _may_leave('exports', tlp);
