"""Which feeds there are, and how far each is trusted."""

from ioclake.catalog.declaration import Declaration, View
from ioclake.catalog.feeds import FEED, FEED_DATE
from ioclake.storage.table import SEQUENCE, Column, Log

FEED_LOG = Log(
    "_feed_log",
    "One row per command that declared, changed or removed a feed.",
    [
        Column("feed", "VARCHAR", "The feed's name."),
        Column("way", "VARCHAR", "How it is fetched: service, url (a polled list), taxii, or import (by hand)."),
        Column("address", "VARCHAR", "Where it is fetched from. It holds no secret."),
        Column("every_minutes", "INTEGER", "How often it is fetched."),
        Column("tlp", "VARCHAR", "The TLP level of its unmarked values. NULL for the service, whose stay unmarked."),
        Column("export", "BOOLEAN", "Its values may be exported."),
        Column("lifetime_days", "INTEGER", "The lifetime of its values, where it has one of its own."),
        Column("rolling", "BOOLEAN", "It lists recent additions only, so a value that leaves lives out its lifetime."),
        Column("columns", "VARCHAR[]", "The columns of its table that hold the values, where a person chose them."),
        Column("recorded_at", "TIMESTAMPTZ", "When it was last declared or changed."),
        SEQUENCE,
    ],
    folder="declared",
)

DECLARATIONS: list[Declaration] = [
    FEED_LOG,
    View("feeds", "One row per feed: the service's, and each that was declared or imported.", inherits=[FEED_LOG]),
]

COLLECTED_DAYS = View(
    "_collected_days",
    "One row per feed and day on which it was being collected.",
    {column.name: column.comment for column in (FEED, FEED_DATE)},
)
