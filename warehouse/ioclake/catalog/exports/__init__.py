"""What may be handed on to other tools."""

from ioclake.catalog.declaration import Declaration, View
from ioclake.catalog.indicators import FULL_INDICATORS

ELIGIBILITY = View(
    "_export_eligibility",
    "_indicators, with the reason why each is withheld from exports, or NULL.",
    {
        "reason": "The first that applies of: suppressed, revoked, not_started, expired, empty_file, no_host, private, "
        "conditional, benign (the service said so after the last listing)."
    },
    [FULL_INDICATORS],
)

DECLARATIONS: list[Declaration] = [
    ELIGIBILITY,
    View("withheld", "One row per indicator that exports leave out.", inherits=[ELIGIBILITY]),
]
