WITH asked AS MATERIALIZED (
    SELECT
        unnest($1::VARCHAR[]) AS kind,
        unnest($2::VARCHAR[]) AS value,
        unnest($3::VARCHAR[]) AS host,
        unnest($4::VARCHAR[]) AS key,
        unnest(range(len($1::VARCHAR[]))) AS place
)
SELECT
    _endpoint(asked.kind) AS endpoint,
    _question(asked.kind, asked.value, asked.host) AS question,
    NOT coalesce(_is_private(asked.host), asked.kind = 'url') AND asked.kind NOT IN ('sha512', 'range') AS sendable,
    marking,
    coalesce(enrichment, 'pending'),
    verdict,
    malware_family,
    settled_at
FROM asked
LEFT JOIN _held_back('asked') AS held USING (key)
LEFT JOIN _enrichment_state AS state
    ON state.endpoint = _endpoint(asked.kind) AND state.value = _question(asked.kind, asked.value, asked.host)
ORDER BY place
