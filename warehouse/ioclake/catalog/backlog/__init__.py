"""What enrichment still has to ask, and how much each question matters."""

from ioclake.catalog.declaration import Declaration, Macro, View
from ioclake.catalog.enrichment import ENRICHMENT_STATE
from ioclake.catalog.indicators import SUMMARY
from ioclake.storage.table import SEQUENCE, Column, Log

REQUESTS = Log(
    "_requests",
    "One row per question of a person's that was kept for a later run, or dropped again.",
    [
        Column("recorded_at", "TIMESTAMPTZ", "When the command ran."),
        Column("endpoint", "VARCHAR", "file, url, domain or ip."),
        Column("value", "VARCHAR", "A hash, a URL as it is sent, or a canonical host."),
        Column("kept", "BOOLEAN", "False where it was dropped."),
        Column("settled_at", "TIMESTAMPTZ", "When the service had last replied about it. A further reply ends it."),
        Column("place", "INTEGER", "Its place among the command's values."),
        SEQUENCE,
        Column("key", "VARCHAR", "Its canonical form, by which its marking is found."),
        Column("host", "VARCHAR", "A URL's host."),
    ],
    folder="requests",
)

BACKLOG = View(
    "backlog",
    "One row per request that enrichment still has to send.",
    {
        "reason": "indicator; pivot (the host of a listed URL, or one that a listed file contacted); or request, for a "
        "value that waits only because a person asked.",
        "last_seen": "The last feed day that listed the value, or what led to it. The newest go first.",
        "priority": "1 to 4, and 1 goes first. A pivot has that of its indicator.",
        "priority_reason": "request (1), sighting (2), watch and its name (3), relisted (3: a benign file was listed "
        "again), or newest (4).",
    },
    [ENRICHMENT_STATE],
)

_PARTS = View(
    "_backlog",
    "backlog, with the columns that order it within a priority.",
    {
        "host": "A URL's host.",
        "turn": "A kept request's place in the queue.",
        "follows": "It is a pivot, or has its priority as one.",
        "key": "The canonical form, which every spelling shares.",
        "name": "The hash under which relations has the file.",
        "hash": "Each of its hashes.",
    },
    [BACKLOG],
)

DECLARATIONS: list[Declaration] = [
    REQUESTS,
    Macro("_is_due", "Whether a value is to be asked about, given its row of _enrichment_state."),
    View("_candidates", "The indicators that backlog considers: all, unless a run narrows it.", inherits=[SUMMARY]),
    View("_never_asked", "The values that are marked RED, and so are not sent in any spelling.", inherits=[_PARTS]),
    Macro("_held_back", "Which of a person's questions the gate holds back, and why.", returns_table=True),
    View("_relisted_benign", "The files that a feed listed again after the service called them benign."),
    View("_reported_files", "The answered files from which pivots may start.", inherits=[_PARTS]),
    View("_kept_requests", "The questions of people that still wait.", inherits=[_PARTS]),
    View("_due_indicators", "The indicators in backlog.", inherits=[_PARTS]),
    View("_due_pivots", "The hosts in backlog.", inherits=[_PARTS]),
    View("_due", "The rows of backlog, without their priority.", inherits=[_PARTS]),
    View("_priorities", "The questions that a sighting or a watch brings forward.", inherits=[_PARTS]),
    _PARTS,
    BACKLOG,
]
