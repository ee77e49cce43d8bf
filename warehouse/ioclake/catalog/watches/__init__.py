"""Conditions that say which indicators matter to us."""

from ioclake.catalog.declaration import Declaration, View
from ioclake.catalog.indicators import FULL_INDICATORS
from ioclake.catalog.watches.watched import watched_sql
from ioclake.storage.table import SEQUENCE, Column, Log

WATCH_LOG = Log(
    "_watch_log",
    "One row per `ioclake watch` that set or ended a watch.",
    [
        Column("name", "VARCHAR", "The watch's name."),
        Column("condition", "VARCHAR", "An SQL condition over indicators."),
        Column("recorded_at", "TIMESTAMPTZ", "When it was set."),
        SEQUENCE,
    ],
    folder="watches",
)

DECLARATIONS: list[Declaration] = [
    WATCH_LOG,
    View("watches", "One row per watch in force.", inherits=[WATCH_LOG]),
    View(
        "watched",
        "One row per watch and indicator that meets its condition.",
        {"watch": "The watch's name."},
        [FULL_INDICATORS],
        from_state=watched_sql,
        uses=["watches", "indicators"],
    ),
]
