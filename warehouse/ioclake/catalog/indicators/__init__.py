"""Each value's whole history, and whether it is in force."""

from ioclake.catalog.declaration import Declaration, Macro, View
from ioclake.catalog.declared import FEED_LOG
from ioclake.catalog.enrichment import ENRICHMENT_STATE
from ioclake.catalog.feeds import CANONICAL_URL, FEED, FEED_DATE, FILE_HASH, HOST, KIND, LISTINGS, STIX_ID, VALUE
from ioclake.catalog.indicators.tlp import LEVELS
from ioclake.storage.table import Column, Table

SUMMARY_VERSION = 4
"""Of the rule that sums listings. Raise it when the same listings should give other rows."""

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
        Column("valid_until", "TIMESTAMPTZ", "The latest end that a current object gives."),
        Column("open_since", "DATE", "The last day that listed a current object with no end."),
        Column("private", "BOOLEAN", "Its host is a private address or a local name, or it is a URL with no host."),
        Column("sort_key", "VARCHAR", "Where a look-up seeks it: its host, or the start of its hash."),
        Column("feed_family", "VARCHAR", "The family of the newest current object that names one."),
        Column("labels", "VARCHAR[]", "The labels and indicator types of the newest current object that has any."),
        Column("confidence", "INTEGER", "The producer's confidence, 0 to 100, in the newest object that gives one."),
        Column("tlp", "VARCHAR", "Its feed's strictest marking of it: clear, green, amber, amber+strict or red."),
        Column("pap", "VARCHAR", "The strictest PAP marking that its feed has given: clear, green, amber or red."),
        Column("statements", "JSON", "Its other markings, such as terms of use. NULL if it has none."),
        Column("feeds", "VARCHAR", "Every feed that has named it."),
        Column("superseded", "BOOLEAN", "The newest versions of its objects no longer name it."),
        Column("downloaded", "BOOLEAN", "A package that was downloaded from the service listed it."),
        Column("exportable", "BOOLEAN", "The service holds it, or a feed that is exported."),
        Column("context", "BOOLEAN", "It is only the context of an event, not meant for detection."),
        Column("shared_family", "VARCHAR", "The family, unless its name is more restricted than the value."),
        Column("shared_feeds", "VARCHAR", "The feeds whose names may leave with it."),
        Column("claims", "JSON", "Each feed or stretch of time that holds it, where there are several."),
        _ROW_ID,
    ],
)

SUPERSEDED_ROWS = Table("_superseded_rows", "The rows of _summary_layers that no longer count.", [_ROW_ID])

STIX_ID_DAYS = Table(
    "_stix_id_days",
    "One row per STIX indicator and day that brought it, so that a version finds the others.",
    [Column("id_hash", "UBIGINT", "The hash of its id."), FEED_DATE, Column("stamp", "BIGINT", "Its version.")],
)

_TLP = Column("tlp", "VARCHAR", "Its strictest TLP marking.")
MARKINGS = Table(
    "_markings",
    "One row per marking definition, and per object that a link marks.",
    [
        FEED,
        STIX_ID,
        _TLP,
        Column("pap", "VARCHAR", "Its strictest PAP marking."),
        Column("statements", "VARCHAR[]", "Its other markings."),
        Column("context", "BOOLEAN", "It is not meant for detection."),
        Column("defines", "BOOLEAN", "It is a marking definition."),
    ],
)

INDICATIONS = Table(
    "_indications",
    "One row per indicator and malware that a current relationship ties it to.",
    [
        FEED,
        STIX_ID,
        Column("malware_id", "VARCHAR", "The malware's STIX id."),
        Column("malware", "VARCHAR", "The malware's name."),
        Column("is_family", "BOOLEAN", "It is a family, not one sample."),
        _TLP._replace(comment="The strictest TLP marking of the malware and the relationship."),
    ],
)

HASH_STEPS = Table(
    "_hash_steps",
    "One row per hash other than a SHA-256 that has been the best that a listing gave for a file.",
    [Column("hash", "VARCHAR", "That hash."), Column("better", "VARCHAR", "Its own file_hash, if it has one.")],
)

SUMMED_TERMS = Table(
    "_summed_terms",
    "How far each feed was trusted when its listings were summed.",
    [column for column in FEED_LOG.columns if column.name in ("feed", "tlp", "export", "lifetime_days", "rolling")],
)

SUMMARY_TABLES = [SUMMARY, SUPERSEDED_ROWS, STIX_ID_DAYS, MARKINGS, INDICATIONS, HASH_STEPS, SUMMED_TERMS]
"""What is derived from the days, and published with them."""
SUMMARY_DECLARATIONS: list[Declaration] = [
    *SUMMARY_TABLES,
    View("_indicator_summary", "One row per kind and value, summed over all listings.", inherits=[SUMMARY]),
]

FULL_INDICATORS = View(
    "_indicators",
    "indicators, with the columns that matching and enrichment need.",
    {
        "expires_on": "The latest end of its current objects: valid_until, else the lifetime after the last listing. "
        "While a polled list holds it, 9999-12-31, so that it compares as later than any day.",
        "active": "In force now: a current object holds it, and it is not suppressed.",
        "suppressed": "An analyst marked it as a false positive.",
        "suppression_reason": "Why.",
        "family": "The malware family: the service's, else that of the newest current object that names one.",
        "family_source": "Who names that family: service or feed.",
        "file_id": "The file's best known hash, which all its rows share. It changes when a better is learnt.",
        "inactive_reason": "Why it is not active: suppressed, revoked, superseded, not_started or expired.",
        "on_polled_list": "A polled list still holds it, so it has no end, and last_seen is when it last changed.",
    },
    [SUMMARY, ENRICHMENT_STATE],
)

_PLACES = " ".join(f"WHEN '{level}' THEN {place}" for place, level in enumerate(LEVELS, 1))

DECLARATIONS: list[Declaration] = [
    *SUMMARY_DECLARATIONS,
    Macro("_is_private", "Whether a canonical host is a private address or a local name."),
    Macro("_touches_private", "Whether a range has a private address in it."),
    Macro("_better_hash", "The better of two hashes of one file."),
    Macro("_labelled_benign", "Whether the producer's labels and indicator types call a value benign."),
    Macro(
        "_tlp_levels", "The TLP levels, the strictest last.", generated=f"CREATE MACRO _tlp_levels() AS {list(LEVELS)};"
    ),
    Macro(
        "_level", "A marking's place among them.", generated=f"CREATE MACRO _level(name) AS CASE name {_PLACES} END;"
    ),
    Macro("_sort_keys", "Where a value with this key can stand in _indicator_summary."),
    Macro("_sort_key", "Where a value stands in _indicator_summary."),
    Macro("_expires_at", "When a value stops being in force."),
    Macro("_object_id", "The id under which a listing has versions."),
    Macro("_overruled", "The versions that newer ones have replaced.", returns_table=True),
    View("_versions", "Every version of every indicator, with each value that it names."),
    View("_old_versions", "Those that are no longer current."),
    View("_holdings", "Each listing, with the time for which it holds its value."),
    Macro(
        "_indicator_status",
        "The rows of _indicators for some of _indicator_summary and _enrichment_state.",
        returns_table=True,
    ),
    FULL_INDICATORS,
    View("indicators", "One row per kind and value that a feed ever listed.", inherits=[FULL_INDICATORS]),
    View(
        "listing_malware",
        "One row per listing and malware that a current `indicates` relationship of its feed ties it to.",
        inherits=[INDICATIONS, LISTINGS],
    ),
    View(
        "unresolved_markings",
        "One row per marking that a feed uses and has not defined. What it marks counts as TLP:RED.",
        {
            "marking_id": "The id that objects refer to.",
            "first_seen": "The first feed day that used it.",
            "last_seen": "The last.",
        },
        [LISTINGS],
    ),
    Macro(
        "active_on",
        "active_on(day): what was listed and in force on that UTC day, using nothing from later feed days.",
        returns_table=True,
    ),
]
