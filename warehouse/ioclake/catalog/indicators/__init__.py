"""Each value's whole history, and whether it is in force."""

from ioclake.catalog.declaration import Declaration, Macro, View
from ioclake.catalog.enrichment import ENRICHMENT_STATE
from ioclake.catalog.feeds import CANONICAL_URL, FEED_DATE, FILE_HASH, HOST, KIND, REVOKED, VALUE
from ioclake.catalog.indicators.tlp import LEVELS
from ioclake.storage.table import Column, Table

SUMMARY_VERSION = 1
"""Of the rules that sum the listings. Raise it when the same listings should give other rows."""

_ROW_ID = Column("row_id", "BIGINT", "Unique among all layers, and higher in each than in the one before.")

SUMMARY = Table(
    "_summary_layers",
    "_indicator_summary, and some rows that newer ones have superseded. Each file is sorted by sort_key.",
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
        Column("sort_key", "VARCHAR", "Where a look-up seeks it: its host, or the start of its hash."),
        Column("feed_family", "VARCHAR", "The family of the last listing that names one."),
        Column("labels", "VARCHAR[]", "The labels and indicator types of the last listing that has any."),
        Column("confidence", "INTEGER", "The producer's confidence, 0 to 100, in the last listing that gives one."),
        Column("tlp", "VARCHAR", "The strictest marking of its listings: clear, green, amber, amber+strict or red."),
        _ROW_ID,
    ],
)

SUPERSEDED_ROWS = Table("_superseded_rows", "The rows of _summary_layers that no longer count.", [_ROW_ID])

STIX_ID_DAYS = Table(
    "_stix_id_days",
    "One row per STIX indicator and day that brought it, so that a revocation finds its other versions.",
    [Column("id_hash", "UBIGINT", "Half the MD5 of its id."), FEED_DATE, REVOKED],
)

SUMMARY_TABLES = [SUMMARY, SUPERSEDED_ROWS, STIX_ID_DAYS]
"""What is derived from the days, and published with them."""
SUMMARY_DECLARATIONS: list[Declaration] = [
    *SUMMARY_TABLES,
    View("_indicator_summary", "One row per kind and value, summed over all listings.", inherits=[SUMMARY]),
]

FULL_INDICATORS = View(
    "_indicators",
    "indicators, with the columns that matching and enrichment need.",
    {
        "expires_on": "The feed's valid_until, else the kind's lifetime after the last listing.",
        "active": "In force now: not revoked, expired, suppressed or still to start.",
        "suppressed": "An analyst marked it as a false positive.",
        "suppression_reason": "Why.",
        "family": "The malware family: the service's, else that of the last listing that names one.",
        "family_source": "Who names that family: service or feed.",
    },
    [SUMMARY, ENRICHMENT_STATE],
)

DECLARATIONS: list[Declaration] = [
    *SUMMARY_DECLARATIONS,
    Macro("_is_private", "Whether a canonical host is a private address or a local name."),
    Macro("_labelled_benign", "Whether the producer's labels and indicator types call a value benign."),
    Macro(
        "_tlp_levels", "The TLP levels, the strictest last.", generated=f"CREATE MACRO _tlp_levels() AS {list(LEVELS)};"
    ),
    Macro("_sort_key", "Where a value stands in _indicator_summary."),
    Macro("_expires_at", "When a value stops being in force."),
    Macro(
        "_indicator_summary_on",
        "The rows of _indicator_summary, from the feed days up to a given one.",
        returns_table=True,
    ),
    Macro(
        "_indicator_status",
        "The rows of _indicators for some of _indicator_summary and _enrichment_state.",
        returns_table=True,
    ),
    FULL_INDICATORS,
    View("indicators", "One row per kind and value that a feed ever listed.", inherits=[FULL_INDICATORS]),
    Macro(
        "active_on",
        "active_on(day): what was listed and in force on that UTC day, using nothing from later feed days.",
        returns_table=True,
    ),
]
