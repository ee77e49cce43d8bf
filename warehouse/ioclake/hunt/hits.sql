CREATE TABLE matched AS
WITH graded AS (
    FROM _found('observables', getvariable('with_hosts'))
    -- A URL's host is an observable of its own.
    WHERE is_host OR hash IS NOT NULL OR (indicator.kind = 'url' AND match <> 'host')
    -- The loose grades say different things, and do not hide one another.
    QUALIFY match IN ('subdomain', 'related')
        OR grade = min(grade) OVER (PARTITION BY hash, host, url, is_host, indicator.kind IN ('domain', 'ipv4', 'ipv6'))
),
filtered AS (
    SELECT
        *,
        (indicator.active OR NOT getvariable('only_active'))
        AND coalesce(indicator.first_seen >= getvariable('new_since'), getvariable('new_since') IS NULL) AS wanted
    FROM graded
)
SELECT
    *,
    CASE WHEN match IN ('path', 'host') THEN row_number() OVER (
        PARTITION BY hash, host, url, is_host, grade
        ORDER BY wanted DESC, indicator.active DESC, indicator.last_seen DESC, indicator.value
    ) ELSE 1 END AS place
FROM filtered;

CREATE TABLE hits AS
WITH joined AS (
    SELECT
        observables.*, match, grade, place, indicator, inactive_reason, wanted,
        regexp_extract(observables.url, '^(?:[^/]*://)?[^/]*([^?]*)', 1) AS path
    FROM observables
    JOIN matched ON observables.hash IS NOT DISTINCT FROM matched.hash AND observables.host IS NOT DISTINCT FROM matched.host
        AND observables.url IS NOT DISTINCT FROM matched.url AND observables.is_host = matched.is_host
    -- One more than is shown, to tell that there are more.
    WHERE place <= getvariable('most_similar') + 1
),
best AS (
    FROM joined
    WINDOW
        on_host AS (PARTITION BY source, line, event, host),
        on_path AS (PARTITION BY source, line, event, host, path)
    QUALIFY CASE
        WHEN match = 'host' OR (match = 'related' AND hash IS NULL) THEN
            NOT bool_or(match IN ('exact', 'path') AND indicator.kind = 'url') OVER on_host
        -- On one path the best grade wins, and within it a URL that is listed with a port that the record holds.
        WHEN indicator.kind = 'url' AND host IS NOT NULL THEN
            (grade, by_port IS NOT true) = min((grade, by_port IS NOT true)) FILTER (indicator.kind = 'url') OVER on_path
        ELSE true
    END
)
SELECT
    source,
    line,
    event,
    observed,
    unnest(indicator),
    match,
    grade,
    inactive_reason,
    CASE
        WHEN match = 'host' AND NOT getvariable('show_hosts') THEN CASE
            WHEN wanted AND place <= getvariable('most_similar') THEN 'host' ELSE 'unasked'
        END
        WHEN NOT wanted THEN 'filtered'
        WHEN place > getvariable('most_similar') THEN 'crowd'
    END AS left_out
FROM best
QUALIFY row_number() OVER (
    PARTITION BY source, line, event, indicator.kind, indicator.value
    ORDER BY grade, place, strlen(observed) DESC, observed
) = 1;
