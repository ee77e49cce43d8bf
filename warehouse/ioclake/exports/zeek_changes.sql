-- Zeek has one item for several spellings of a value, so a change comes with the unchanged values on its host.
WITH placed AS NOT MATERIALIZED (
    SELECT
        coalesce(host, value) AS place,
        action,
        kind,
        value,
        host,
        canonical_url,
        coalesce('TLP:' || upper(restricted.tlp), description) AS description
    FROM changes
    LEFT JOIN restricted USING (kind, value)
    WHERE action IS DISTINCT FROM 'superseded'
)
FROM placed
WHERE place IN (SELECT place FROM placed WHERE action IS NOT NULL)
ORDER BY place, kind, value
