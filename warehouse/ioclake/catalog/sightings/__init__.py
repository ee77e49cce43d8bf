"""Indicators seen in our own logs."""

from ioclake.catalog.declaration import Declaration, Macro, View
from ioclake.catalog.feeds import KIND, VALUE
from ioclake.catalog.indicators import FULL_INDICATORS
from ioclake.storage.table import SEQUENCE, Column, Log

SIGHTING_LOG = Log(
    "_sighting_log",
    "One row per event, indicator and grade that a hunt recorded.",
    [
        Column("file", "VARCHAR", "The log in which the event was first found."),
        Column("line", "BIGINT", "The line on which its record started."),
        Column("observed", "VARCHAR", "What the log had."),
        KIND,
        VALUE,
        Column("match", "VARCHAR", "How well it matches: exact, alias, path, subdomain, range, related or host."),
        Column(
            "time", "VARCHAR", "The event's time as ISO 8601, in UTC if its zone is known; as written if ambiguous."
        ),
        Column("client", "VARCHAR", "The machine that made the request."),
        Column("event", "VARCHAR", "A hash of the record, and its ordinal among equal records in its file."),
        Column("found_at", "TIMESTAMPTZ", "When a hunt first found it."),
        Column("unfinished_bytes", "INTEGER", "The record's length, if it may still have been being written."),
        SEQUENCE,
    ],
    folder="sightings",
)

_EVENT_TIME = {"event_time": "time as a moment, in UTC if the log gives no zone. NULL with no year, or if ambiguous."}

DECLARATIONS: list[Declaration] = [
    SIGHTING_LOG,
    Macro("_event_time", "The moment that a hit's time stands for."),
    Macro("_is_too_wide", "Whether a range is too wide to hunt for."),
    Macro("_as_hits", "Matches with their present state, as hunts and sightings show them.", returns_table=True),
    View("_sightings", "sightings, without what is known of each indicator now.", _EVENT_TIME, [SIGHTING_LOG]),
    View("_sighting_status", "sightings, with the family that may leave with each value."),
    View(
        "sightings",
        "One row per event in our own logs and indicator that it shows, with the indicator's present state.",
        {
            "value": "The indicator or the related value. For a possible visit, whose match is host, the host.",
            "active": "The indicator is in force, the service calls the related value malicious, or the host has an "
            "active URL.",
            "inactive_reason": "Why not: as in indicators, not_listed, or for a host benign, private or protected.",
            **_EVENT_TIME,
        },
        [SIGHTING_LOG, FULL_INDICATORS],
    ),
]
