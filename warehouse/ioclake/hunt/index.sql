WITH tokens AS (
    SELECT member, line, token
    FROM (SELECT member, line, unnest(string_split(tokens, ' ')) AS token FROM stream)
    -- Sizes, ports and times fill a log, and no landmark is a short number or a fraction.
    WHERE token >= 'A' OR NOT regexp_full_match(token, '\d{0,7}|\d+\.\d+|-')
)
SELECT member, line, unnest(
    CASE
        WHEN strlen(token) >= 32 THEN
            [_short(hash(token)), _short(_tail(token))]
            || [_short(hash(digits)) FOR digits IN regexp_extract_all(token, '[0-9a-f]{32,}')]
        WHEN _is_name(token) THEN [_short(hash(token)), _short(_tail(token))]
        ELSE [_short(hash(token))]
    END
) AS key
FROM tokens
