"""The values that are too widely used to block on a feed's word, and a person's overrides."""

from ioclake.catalog.declaration import Declaration, Macro, View
from ioclake.catalog.feeds import KIND
from ioclake.catalog.protected.vital import resolver_numbers_macro, vital_sql
from ioclake.storage.table import SEQUENCE, Column, Log

OVERRIDE_LOG = Log(
    "unprotect_history",
    "One row per `ioclake unprotect`, undone ones too.",
    [
        Column("recorded_at", "TIMESTAMPTZ", "When the command ran."),
        KIND,
        Column("value", "VARCHAR", "The value, range or wildcard."),
        Column("key", "VARCHAR", "The canonical form, which every spelling shares."),
        Column("unprotected", "BOOLEAN", "True for an override, false for an undo."),
        Column("reason", "VARCHAR", "The reason given."),
        SEQUENCE,
    ],
    folder="unprotected",
)

DECLARATIONS: list[Declaration] = [
    OVERRIDE_LOG,
    View("_unprotected", "The keys whose protection a person has lifted.", inherits=[OVERRIDE_LOG]),
    View(
        "_vital",
        "Popular names, public suffixes and public resolvers.",
        {"entry": "A name, an address, or a rule of the Public Suffix List."},
        generated=vital_sql(),
        materialized=True,
    ),
    Macro("_resolver_numbers", "The public resolvers' addresses, as numbers.", generated=resolver_numbers_macro()),
    Macro("_address_block", "A canonical range or address: its first number, and how many last bits are spare."),
    View("_ranges_over_suppressed", "The listed ranges that hold a suppressed address."),
    Macro("_is_protected", "Whether a canonical host, wildcard or range is protected, and no person has lifted that."),
    Macro("_whole_site", "The host or range that blocking a value would block whole. NULL for a file or a page."),
]
