"""What enrichment still has to ask."""

from ioclake.catalog.declaration import Declaration, Macro, View
from ioclake.catalog.enrichment import ENRICHMENT_STATE

BACKLOG = View(
    "backlog",
    "One row per request that enrichment still has to send.",
    {
        "reason": "indicator, or pivot: the host of a listed URL, or one that a listed file contacted.",
        "last_seen": "The last feed day that listed the value, or what led to it. The newest go first.",
    },
    [ENRICHMENT_STATE],
)

DECLARATIONS: list[Declaration] = [
    Macro("_is_due", "Whether a value is to be asked about, given its row of _enrichment_state."),
    View("_due_indicators", "The indicators in backlog.", inherits=[BACKLOG]),
    View("_due_pivots", "The hosts in backlog.", inherits=[BACKLOG]),
    BACKLOG,
]
