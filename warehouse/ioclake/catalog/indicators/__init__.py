"""Each value's whole history, and whether it is in force."""

from ioclake.tables.declaration import Column, Declaration, Macro, Table, View
from ioclake.tables.enrichment import STANDINGS
from ioclake.tables.feeds import CANONICAL_URL, FILE_HASH, HOST, KIND, VALUE

HISTORIES = Table(
    "_histories",
    "One row per kind and value, summed over all listings. Each file is sorted by shelf.",
    [
        KIND,
        VALUE,
        HOST,
        CANONICAL_URL,
        FILE_HASH,
        Column("first_seen", "DATE", "The first feed day that listed the value."),
        Column("last_seen", "DATE", "The last feed day that listed it."),
        Column("days_listed", "INTEGER", "How many days listed it."),
        Column("revoked", "BOOLEAN", "Every STIX indicator that names it is revoked, in its newest version."),
        Column("conditional", "BOOLEAN", "It is only ever part of a larger condition."),
        Column("valid_from", "TIMESTAMPTZ", "When it first comes into force. NULL if it never does."),
        Column("valid_until", "TIMESTAMPTZ", "The end that its last listing gives."),
        Column("open_since", "DATE", "The day of its last listing, if that gives no end."),
        Column("private", "BOOLEAN", "Its host is a private address or a local name, or it is a URL with no host."),
        Column("shelf", "VARCHAR", "Where a look-up seeks it: its host, or the start of its hash."),
    ],
)

SUPPRESSION_LOG = Table(
    "suppression_history",
    "One row per `ioclake suppress`, undone ones too.",
    [
        Column("recorded_at", "TIMESTAMPTZ", "When the command ran."),
        KIND,
        VALUE,
        Column("key", "VARCHAR", "The canonical form, which decides what else it covers."),
        Column("suppressed", "BOOLEAN", "True for a suppression, false for an undo."),
        Column("reason", "VARCHAR", "The reason given."),
    ],
)

FULL_INDICATORS = View(
    "_indicators",
    "indicators, with the columns that matching and enrichment need.",
    {
        "expires_on": "The feed's valid_until, else the kind's lifetime after the last listing.",
        "active": "In force now: not revoked, expired, suppressed or still to start.",
        "suppressed": "An analyst marked it as a false positive.",
        "suppression_reason": "Why.",
    },
    [HISTORIES, STANDINGS],
)

BACKLOG = View(
    "backlog",
    "One row per request that enrichment still has to send.",
    {
        "reason": "indicator, or pivot: the host of a listed URL, or one that a listed file contacted.",
        "last_seen": "The last feed day that listed the value, or what led to it. The newest go first.",
    },
    [STANDINGS],
)

DECLARATIONS: list[Declaration] = [
    HISTORIES,
    SUPPRESSION_LOG,
    Macro("_is_private", "Whether a canonical host is a private address or a local name."),
    Macro("_endpoint", "The endpoint that answers about a kind of value."),
    Macro("_shelf", "Where a value stands in _histories."),
    Macro("_is_due", "Whether a value is to be asked about, given its row of _standings."),
    Macro("_expires_at", "When a value stops being in force."),
    Macro("_histories_on", "The rows of _histories, from the feed days up to a given one.", returns_table=True),
    Macro("_suppressed_at", "The suppressions in force at a given time.", returns_table=True),
    View("suppressions", "One row per value that is suppressed now.", inherits=[SUPPRESSION_LOG]),
    Macro("_judged", "The rows of _indicators for some of _histories and _standings.", returns_table=True),
    FULL_INDICATORS,
    View("indicators", "One row per kind and value that a feed ever listed.", inherits=[FULL_INDICATORS]),
    View("_due_indicators", "The indicators in backlog.", inherits=[BACKLOG]),
    View("_due_pivots", "The hosts in backlog.", inherits=[BACKLOG]),
    BACKLOG,
    Macro(
        "active_on",
        "active_on(day): what was listed and in force on that UTC day, using nothing from later feed days.",
        returns_table=True,
    ),
]
