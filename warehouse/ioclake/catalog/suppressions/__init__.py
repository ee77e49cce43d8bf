"""What analysts marked as false positives, and the values that this covers."""

from ioclake.catalog.declaration import Declaration, Macro, View
from ioclake.catalog.feeds import KIND
from ioclake.storage.table import SEQUENCE, Column, Log

SUPPRESSION_LOG = Log(
    "suppression_history",
    "One row per `ioclake suppress`, undone ones too; for a set, one per entry.",
    [
        Column("recorded_at", "TIMESTAMPTZ", "When the command ran."),
        KIND,
        Column("value", "VARCHAR", "The value, range or wildcard. NULL where a whole set is undone."),
        Column("key", "VARCHAR", "The canonical form, which decides what else it covers."),
        Column("suppressed", "BOOLEAN", "True for a suppression, false for an undo."),
        Column("reason", "VARCHAR", "The reason given."),
        SEQUENCE,
        Column(
            "scope",
            "VARCHAR",
            "What it covers: value (its spellings), file (its other hashes too), host (its URLs too), wildcard or "
            "range. NULL, which means value, where ioclake 0.1 recorded it.",
        ),
        Column("set_name", "VARCHAR", "The set that `suppress --from` read it into, if any."),
        Column("author", "VARCHAR", "Who ran the command. NULL where ioclake 0.2 or earlier recorded it."),
        Column("until", "DATE", "The last UTC day on which it holds. NULL if it has no end."),
    ],
    folder="suppressions",
)

DECLARATIONS: list[Declaration] = [
    SUPPRESSION_LOG,
    Macro("_suppressions_at", "The suppressions not undone at a given time, even if over.", returns_table=True),
    View("suppressions", "One row per value, range or wildcard that is suppressed now.", inherits=[SUPPRESSION_LOG]),
    Macro("_address_number", "A canonical address as a number."),
    Macro("_domains_of", "A name, and each name that it is under."),
    Macro("_covered_by", "Each key that some suppressions cover, beside the one that does.", returns_table=True),
    # Stored, so that a look-up or an export pays one join, however many ranges and wildcards there are.
    # The clock is applied in `_suppressed`, so that a suppression ends on time without a write.
    View(
        "_suppressed_spans",
        "One row per key and time for which it is suppressed.",
        materialized=True,
        empty_without=SUPPRESSION_LOG.name,
    ),
    View("_suppressed", "One row per key that a suppression covers now.", inherits=[SUPPRESSION_LOG]),
]
