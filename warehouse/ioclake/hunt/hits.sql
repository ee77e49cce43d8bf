CREATE TABLE matched AS
WITH pathless AS MATERIALIZED (SELECT DISTINCT host FROM observables WHERE pathless),
candidates AS (
    SELECT *, grade = 4 AND kind = 'url' AND NOT getvariable('show_hosts') AS by_host
    FROM _matches('observables', getvariable('show_hosts') OR observable.host IN (FROM pathless))
    -- A URL's host is an observable of its own.
    WHERE (observable.is_host OR observable.hash IS NOT NULL OR (kind = 'url' AND grade <> 4))
        AND NOT (kind = 'range' AND _is_too_wide(value))
    -- The loose grades say different things, and do not hide one another.
    QUALIFY grade >= 5 OR by_host OR grade = min(grade) OVER (PARTITION BY observable, kind IN ('domain', 'ipv4', 'ipv6'))
),
filtered AS (
    SELECT
        *,
        (active OR NOT getvariable('only_active'))
        AND coalesce(first_seen >= getvariable('new_since'), getvariable('new_since') IS NULL) AS wanted
    FROM _as_hits('candidates')
    WHERE is_hit
)
SELECT
    observable, by_host, grade, wanted, kind, value, match, first_seen, last_seen, active, verdict, malware_family,
    inactive_reason, family, family_source, labels, confidence, tlp, feeds,
    CASE WHEN match IN ('path', 'host') THEN row_number() OVER (
        PARTITION BY observable, grade ORDER BY wanted DESC, active DESC, last_seen DESC, value
    ) ELSE 1 END AS place
FROM filtered;

CREATE TABLE hits AS
WITH joined AS (
    SELECT *, regexp_extract(url, '^(?:[^/]*://)?[^/]*([^?]*)', 1) AS path
    FROM observables
    JOIN matched ON hash IS NOT DISTINCT FROM observable.hash AND host IS NOT DISTINCT FROM observable.host
        AND url IS NOT DISTINCT FROM observable.url AND is_host = observable.is_host
    -- One more than is shown, to tell that there are more.
    WHERE place <= getvariable('most_similar') + 1 AND (pathless OR NOT by_host)
),
best AS (
    FROM joined
    WINDOW
        in_event AS (PARTITION BY source, line, event),
        on_host AS (PARTITION BY source, line, event, host),
        on_path AS (PARTITION BY source, line, event, host, path)
    QUALIFY CASE
        -- One visit names both a host and its address.
        WHEN by_host AND kind <> 'domain' AND bool_or(by_host AND kind = 'domain' AND active) OVER in_event THEN false
        WHEN match = 'host' OR (match = 'related' AND hash IS NULL) THEN
            NOT bool_or(match IN ('exact', 'path') AND kind = 'url' AND (active OR getvariable('show_hosts'))) OVER on_host
        -- On one path the best grade wins, and within it a URL that is listed with a port that the record holds.
        WHEN kind = 'url' AND host IS NOT NULL THEN
            (grade, by_port IS NOT true) = min((grade, by_port IS NOT true)) FILTER (kind = 'url') OVER on_path
        ELSE true
    END
)
SELECT
    *,
    CASE WHEN NOT wanted THEN 'filtered' WHEN place > getvariable('most_similar') THEN 'crowd' END AS left_out
FROM best
-- A host that is itself listed or related is one hit, at the grade that says most.
QUALIFY row_number() OVER (
    PARTITION BY source, line, event, kind, value ORDER BY active DESC, by_host, grade, place, strlen(observed) DESC, observed
) = 1;
