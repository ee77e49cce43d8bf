-- The rows of _indicators, for the tables named `summary` and `states`.
-- Any further column of `summary` is passed on.
CREATE MACRO _indicator_status(summary, states) AS TABLE
WITH joined AS (
    SELECT
        history.* EXCLUDE (sort_key),
        _expires_at(history.kind, history.valid_until, history.open_since) AS expires_at,
        suppression.key IS NOT NULL AS suppressed,
        suppression.reason AS suppression_reason,
        -- A hash with no result of its own shares that of the better hash listed beside it, unless the answer
        -- gives another hash of this kind: then the two are different files.
        CASE
            WHEN own.enrichment = 'answered' THEN own
            WHEN beside.enrichment <> 'pending' AND own.settled_at IS NULL
                AND NOT coalesce(list_contains(beside.known_kinds, history.kind), false) THEN beside
            ELSE own
        END AS state
    FROM query_table(summary) AS history
    LEFT JOIN query_table(states) AS own
        ON own.value = _question(history.kind, history.value, history.host) AND own.endpoint = _endpoint(history.kind)
    LEFT JOIN (FROM query_table(states) WHERE endpoint = 'file') AS beside ON beside.value = history.file_hash
    LEFT JOIN _suppressed AS suppression
        ON suppression.key = coalesce(history.canonical_url, history.host, history.value)
)
SELECT
    kind,
    value,
    host,
    first_seen,
    last_seen,
    days_listed,
    revoked,
    _utc_day(expires_at) AS expires_on,
    coalesce(valid_from <= now() AND now() < expires_at, false) AND NOT suppressed AS active,
    CASE
        WHEN state.enrichment <> 'pending' THEN state.enrichment
        WHEN revoked OR private OR kind = 'sha512' OR tlp = 'red' THEN 'skipped'
        ELSE 'pending'
    END AS enrichment,
    state.verdict AS verdict,
    state.malware_family AS malware_family,
    state.answered_at AS answered_at,
    conditional,
    suppressed,
    suppression_reason,
    coalesce(state.malware_family, feed_family) AS family,
    CASE WHEN state.malware_family IS NOT NULL THEN 'service' WHEN feed_family IS NOT NULL THEN 'feed' END
        AS family_source,
    labels,
    confidence,
    tlp,
    * EXCLUDE (
        kind, value, host, first_seen, last_seen, days_listed, revoked, conditional, valid_until, open_since,
        expires_at, suppressed, suppression_reason, state, feed_family, labels, confidence, tlp
    )
FROM joined;
