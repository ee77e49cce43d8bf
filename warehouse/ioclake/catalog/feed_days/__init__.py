"""Which days of each feed are held."""

from ioclake.catalog.declaration import Declaration, View
from ioclake.catalog.feeds import FEED, FEED_DATE
from ioclake.storage.table import SEQUENCE, Column, Log, Table

TRIED_DAYS = Table(
    "_tried_days",
    "One row per feed and day that was imported or asked for.",
    [
        FEED,
        FEED_DATE,
        Column("status", "VARCHAR", "loaded, missing, failed, or lost (never downloaded, and out of the window)."),
        Column("source", "VARCHAR", "Where the loaded package came from: download or import."),
        Column("objects", "BIGINT", "STIX objects in the loaded package."),
        Column("listings", "BIGINT", "Its rows in listings."),
        Column("rejects", "BIGINT", "Its rows in rejects."),
        Column("note", "VARCHAR", "Why the day is not loaded, or a warning about its package."),
        Column("kept", "BOOLEAN", "A package of the day is in raw/, whether or not it parses."),
        Column(
            "doubt",
            "VARCHAR",
            "Why the loaded package may not be final: it is empty, or far thinner than nearby days. Otherwise NULL.",
        ),
        Column("stored_at", "TIMESTAMPTZ", "When the loaded package was stored."),
        Column("replaced", "BOOLEAN", "The loaded package may have displaced another."),
    ],
)

SETTLED_DAYS = Log(
    "_settled_days",
    "One row per doubted day that proved to be just quiet. The same package again stores nothing else to show that.",
    [FEED, FEED_DATE, SEQUENCE],
    folder="settled",
)

SUBSCRIPTIONS = Log(
    "_subscriptions",
    "One row per run that found IOCLAKE_FEEDS_OFF changed, so that readers need not have the setting.",
    [Column("feeds_off", "VARCHAR[]", "The service's feeds that are turned off from then on."), SEQUENCE],
    folder="subscriptions",
)

DECLARATIONS: list[Declaration] = [
    SUBSCRIPTIONS,
    View("_feeds_off", "One row per feed of the service that is turned off.", {"feed": FEED.comment}),
    SETTLED_DAYS,
    TRIED_DAYS,
    View(
        "feed_days",
        "One row per feed and day, from the warehouse's first window to yesterday, and per day imported. "
        "A feed that is turned off has only its loaded days.",
        {"retrievable_until": "The last day on which the service hands out this package."},
        [TRIED_DAYS],
    ),
]
