"""What was asked of the service, and where each value stands."""

from ioclake.catalog.declaration import Declaration, Macro
from ioclake.sources.endpoints import ENDPOINTS
from ioclake.storage.engine import literal
from ioclake.storage.table import Column, Table

API_CALLS = Table(
    "api_calls",
    "One row per query request sent. Each counts against its endpoint's budget for that UTC day.",
    [
        Column("called_at", "TIMESTAMPTZ", "When the request was sent."),
        Column("endpoint", "VARCHAR", "file, url, domain or ip."),
        Column("value", "VARCHAR", "What it asked about."),
        Column(
            "outcome",
            "VARCHAR",
            "answered, no_data, refused, in_progress, rate_limited, quota_spent, no_access, bad_key, failed, "
            "unreadable, unconfirmed (reserved by a process that was killed, and perhaps sent), or disbelieved (no "
            "data or refused, from an endpoint that could not answer about a known value either).",
        ),
        Column(
            "reason",
            "VARCHAR",
            "Why it was sent: request (a person asked), indicator or pivot. A check of an endpoint has that of the "
            "replies that it checks.",
        ),
        Column("api", "VARCHAR", "file, url, domain, ip_v2, ip_v1 or ip_community."),
        Column("http_status", "INTEGER", "The HTTP status, if a response came."),
        Column("message", "VARCHAR", "What the service said, or what went wrong."),
    ],
)

ENRICHMENT_STATE = Table(
    "_enrichment_state",
    "One row per value asked about, and per other hash that its answer names.",
    [
        Column("endpoint", "VARCHAR", "file, url, domain or ip."),
        Column("value", "VARCHAR", "A hash, a URL as it was sent, or a canonical host."),
        Column(
            "enrichment",
            "VARCHAR",
            "pending, answered, no_data, refused, or skipped (withdrawn, private, a range, SHA-512, or marked).",
        ),
        Column("verdict", "VARCHAR", "malicious, suspicious, benign or unknown. NULL unless answered."),
        Column("malware_family", "VARCHAR", "The family that the latest answer names."),
        Column("answered_at", "TIMESTAMPTZ", "When the latest answer was fetched."),
        Column("known_kinds", "VARCHAR[]", "For a file, the kinds of hash that the latest answer gives."),
        Column("best_hash", "VARCHAR", "The best of those hashes."),
        Column("settled_at", "TIMESTAMPTZ", "When the service last answered, had no data, or refused."),
        Column("no_data_answers", "INTEGER", "How often it had no data."),
        Column("failures", "INTEGER", "Requests that brought nothing readable."),
    ],
)

_STATE = {column.name: column for column in ENRICHMENT_STATE.columns}
VERDICTS = Table(
    "_verdicts",
    "One row per answer and value that it is about: a file's answer is about each of its hashes.",
    [
        _STATE[name]
        for name in ("endpoint", "value", "verdict", "malware_family", "answered_at", "known_kinds", "best_hash")
    ],
)

ALIASES = Table(
    "_aliases",
    "One row per ordered pair of hashes that some answer gives for one file, sorted by the first.",
    [Column("hash", "VARCHAR", "A hash of the file."), Column("alias", "VARCHAR", "Another.")],
)

_CASES = " ".join(
    f"WHEN kind IN ({', '.join(map(literal, endpoint.kinds))}) THEN '{name}'"
    for name, endpoint in ENDPOINTS.items()
    if name != "file"
)

DECLARATIONS: list[Declaration] = [
    Macro(
        "_endpoint",
        "The endpoint that answers about a kind of value. None is called range.",
        generated=f"CREATE MACRO _endpoint(kind) AS CASE {_CASES} WHEN kind = 'range' THEN 'range' ELSE 'file' END;",
    ),
    Macro("_question", "What that endpoint is sent."),
    API_CALLS,
    VERDICTS,
    ENRICHMENT_STATE,
    ALIASES,
]
