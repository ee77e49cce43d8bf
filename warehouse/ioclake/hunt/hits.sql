CREATE TABLE matched AS
WITH graded AS (
    FROM _found('observables', getvariable('with_hosts'))
    -- A URL's host is an observable of its own, which matches a listed domain or address exactly.
    WHERE is_host OR match <> 'host'
    QUALIFY grade = min(grade) OVER (PARTITION BY hash, host, url, is_host, indicator.kind IN ('domain', 'ipv4', 'ipv6'))
)
SELECT
    *,
    row_number() OVER (
        PARTITION BY hash, host, url, is_host, grade
        ORDER BY indicator.active DESC, indicator.last_seen DESC, indicator.value
    ) AS place
FROM graded;

CREATE TABLE hits AS
WITH joined AS (
    SELECT observables.*, match, grade, place, indicator
    FROM observables
    JOIN matched ON observables.hash IS NOT DISTINCT FROM matched.hash AND observables.host IS NOT DISTINCT FROM matched.host
        AND observables.url IS NOT DISTINCT FROM matched.url AND observables.is_host = matched.is_host
    -- One more than is shown, to tell that there are more.
    WHERE match IN ('exact', 'alias') OR place <= getvariable('most_similar') + 1
    QUALIFY CASE match
        WHEN 'path' THEN NOT bool_or(match = 'exact' AND indicator.kind = 'url')
            OVER (PARTITION BY source, line, event, split_part(observables.url, '?', 1))
        WHEN 'host' THEN NOT bool_or(match <> 'host' AND indicator.kind = 'url')
            OVER (PARTITION BY source, line, event, observables.host)
        ELSE true
    END
)
SELECT
    source,
    line,
    event,
    observed,
    indicator.kind AS kind,
    indicator.value AS value,
    match,
    indicator.first_seen AS first_seen,
    indicator.last_seen AS last_seen,
    indicator.active AS active,
    indicator.verdict AS verdict,
    indicator.malware_family AS malware_family,
    time,
    client,
    grade,
    match IN ('exact', 'alias') OR place <= getvariable('most_similar') AS shown
FROM joined
QUALIFY row_number() OVER (
    PARTITION BY source, line, event, indicator.kind, indicator.value
    ORDER BY grade, place, strlen(observed) DESC, observed
) = 1;
