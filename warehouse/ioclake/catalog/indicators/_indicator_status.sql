-- The rows of _indicators, for the tables named `summary` and `states`.
-- Any further column of `summary` is passed on.
CREATE MACRO _indicator_status(summary, states) AS TABLE
WITH held AS (
    -- Of several claims, the first that is in force speaks for the value. Where there is one, it is the row itself.
    SELECT *, CASE WHEN claims IS NOT NULL THEN [
        claim FOR claim IN claims
        IF claim.valid_from <= now() AND now() < _expires_at(kind, claim.valid_until, claim.open_since)
    ][1] END AS holder
    FROM query_table(summary)
),
history AS (
    SELECT
        * EXCLUDE (sort_key, holder) REPLACE (
            CASE WHEN claims IS NULL THEN valid_from ELSE coalesce(
                holder.valid_from,
                list_min([claim.valid_from FOR claim IN claims IF claim.valid_from > now()]),
                valid_from
            ) END AS valid_from,
            -- A feed that is not exported does not lengthen the life of a value that is.
            CASE WHEN claims IS NULL THEN valid_until ELSE
                list_max([claim.valid_until FOR claim IN claims IF claim.exportable OR holder.exportable IS NOT TRUE])
            END AS valid_until,
            CASE WHEN claims IS NULL THEN open_since ELSE
                list_max([claim.open_since FOR claim IN claims IF claim.exportable OR holder.exportable IS NOT TRUE])
            END AS open_since,
            coalesce(holder.conditional, conditional) AS conditional,
            coalesce(holder.context, context) AS context,
            coalesce(holder.exportable, exportable) AS exportable,
            coalesce(holder.labels, labels) AS labels,
            CASE WHEN holder IS NULL THEN shared_feeds WHEN holder.exportable THEN holder.feeds ELSE [] END AS shared_feeds,
            -- The first claim's family may stand in for the holder's, unless it is RED.
            coalesce(holder.family, CASE WHEN holder IS NULL OR tlp IS DISTINCT FROM 'red' THEN feed_family END)
                AS feed_family,
            CASE WHEN holder IS NULL THEN shared_family ELSE holder.shared_family END AS shared_family,
            CASE WHEN holder IS NULL THEN confidence ELSE holder.confidence END AS confidence,
            CASE WHEN holder IS NULL THEN tlp ELSE holder.tlp END AS tlp,
            CASE WHEN holder IS NULL THEN pap ELSE holder.pap END AS pap,
            CASE WHEN holder IS NULL THEN statements ELSE holder.statements END AS statements
        ),
        claims IS NOT NULL AND holder IS NULL AS lapsed
    FROM held
),
joined AS (
    SELECT
        history.*,
        _expires_at(history.kind, history.valid_until, history.open_since) AS expires_at,
        suppression.key IS NOT NULL AS suppressed,
        suppression.reason AS suppression_reason,
        CASE
            WHEN suppressed THEN 'suppressed'
            WHEN first_seen IS NULL THEN 'not_listed'
            WHEN revoked THEN 'revoked'
            WHEN superseded THEN 'superseded'
            WHEN valid_from > now() THEN 'not_started'
            WHEN lapsed OR valid_from IS NULL OR expires_at <= now() THEN 'expired'
        END AS inactive_reason,
        -- A hash with no result of its own shares that of the better hash listed beside it, unless the answer
        -- gives another hash of this kind: then the two are different files.
        CASE
            WHEN own.enrichment = 'answered' THEN own
            WHEN beside.enrichment <> 'pending' AND own.settled_at IS NULL
                AND NOT coalesce(list_contains(beside.known_kinds, history.kind), false) THEN beside
            ELSE own
        END AS state,
        CASE WHEN _endpoint(history.kind) = 'file' THEN
            _better_hash(
                coalesce(step.better, history.file_hash, history.value), coalesce(own.best_hash, beside.best_hash)
            )
        END AS file_id
    FROM history
    LEFT JOIN query_table(states) AS own
        ON own.value = _question(history.kind, history.value, history.host) AND own.endpoint = _endpoint(history.kind)
    LEFT JOIN (FROM query_table(states) WHERE endpoint = 'file') AS beside ON beside.value = history.file_hash
    LEFT JOIN _hash_steps AS step ON step.hash = history.file_hash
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
    inactive_reason IS NULL AS active,
    CASE
        WHEN state.enrichment <> 'pending' THEN state.enrichment
        WHEN revoked OR superseded OR private OR kind IN ('sha512', 'range') OR NOT _may_ask(tlp, pap, downloaded)
            THEN 'skipped'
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
    pap,
    statements,
    feeds,
    file_id,
    inactive_reason,
    coalesce(state.malware_family, shared_family) AS shared_family,
    CASE WHEN valid_until = expires_at THEN valid_until END AS valid_until,
    -- The end that _holdings gives to a value when it joins a list.
    expires_at IS NOT DISTINCT FROM TIMESTAMPTZ '9999-12-31 00:00:00+00' AS on_polled_list,
    * EXCLUDE (
        kind, value, host, first_seen, last_seen, days_listed, revoked, conditional, valid_until, open_since,
        expires_at, suppressed, suppression_reason, state, feed_family, labels, confidence, tlp, pap, statements,
        feeds, file_id, inactive_reason, shared_family, lapsed
    )
FROM joined;
