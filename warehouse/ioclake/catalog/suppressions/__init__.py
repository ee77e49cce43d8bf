"""What analysts marked as false positives."""

from ioclake.catalog.declaration import Declaration, Macro, View
from ioclake.catalog.feeds import KIND, VALUE
from ioclake.storage.table import SEQUENCE, Column, Log

SUPPRESSION_LOG = Log(
    "suppression_history",
    "One row per `ioclake suppress`, undone ones too.",
    [
        Column("recorded_at", "TIMESTAMPTZ", "When the command ran."),
        KIND,
        VALUE,
        Column("key", "VARCHAR", "The canonical form, which decides what else it covers."),
        Column("suppressed", "BOOLEAN", "True for a suppression, false for an undo."),
        Column("reason", "VARCHAR", "The reason given."),
        SEQUENCE,
    ],
    folder="suppressions",
)

DECLARATIONS: list[Declaration] = [
    SUPPRESSION_LOG,
    Macro("_suppressed_at", "The suppressions in force at a given time.", returns_table=True),
    View("suppressions", "One row per value that is suppressed now.", inherits=[SUPPRESSION_LOG]),
]
