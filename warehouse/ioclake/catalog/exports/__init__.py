"""What may be handed on to other tools."""

from ioclake.tables.declaration import Declaration, View
from ioclake.tables.indicators import FULL_INDICATORS

SCREENED = View(
    "_screened",
    "_indicators, with the reason why each is withheld from exports, or NULL.",
    {
        "reason": "The first that applies of: suppressed, revoked, not_started, expired, empty_file, no_host, private, "
        "conditional, benign (the service said so after the last listing)."
    },
    [FULL_INDICATORS],
)

DECLARATIONS: list[Declaration] = [
    SCREENED,
    View("withheld", "One row per indicator that exports leave out.", inherits=[SCREENED]),
]
