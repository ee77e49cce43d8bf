"""What may be handed on to other tools."""

from ioclake.catalog.declaration import Declaration, Macro, View
from ioclake.catalog.indicators import FULL_INDICATORS

ELIGIBILITY = View(
    "_export_eligibility",
    "_indicators, with the reason why each is withheld from exports, or NULL.",
    {
        "reason": "The first that applies of: suppressed, revoked, not_started, expired, empty_file, no_host, private, "
        "conditional, benign (its producer says so, or the service did after the last listing), tlp (it is TLP:RED)."
    },
    [FULL_INDICATORS],
)

DECLARATIONS: list[Declaration] = [
    Macro("_with_withholding", "Rows like those of _indicators, and why each is withheld.", returns_table=True),
    ELIGIBILITY,
    View("withheld", "One row per indicator that exports leave out.", inherits=[ELIGIBILITY]),
]
