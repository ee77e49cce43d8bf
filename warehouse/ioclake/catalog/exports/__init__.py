"""What may be handed on to other tools."""

from ioclake.catalog.declaration import Declaration, Macro, View
from ioclake.catalog.indicators import FULL_INDICATORS
from ioclake.storage.table import SEQUENCE, Column, Log

REASONS = {
    "suppressed": "is suppressed as a false positive",
    "revoked": "was revoked by its feed",
    "superseded": "was dropped by a newer version of the object that named it",
    "not_started": "is not yet valid",
    "expired": "has expired",
    "feed": "is listed only by feeds that were not declared with --export",
    "context": "is only context in an event, such as a reference link or a victim",
    "empty_file": "is the hash of the empty file",
    "no_host": "is a URL with no host, which a proxy could match on any site",
    "private": "is on a private address or a local name",
    "conditional": "is listed only as part of a larger condition",
    "benign": "is called benign by its feed or by the service",
    "protected": "is a popular site, a public suffix, a public resolver or a very wide range",
    "tlp": "is marked above the ceiling for exports",
}
"""Why a value is withheld, in the order in which they are tried. Each reads on from "it"."""

ELIGIBILITY = View(
    "_export_eligibility",
    "_indicators, with the reason why each is withheld from exports, or NULL.",
    {"reason": f"The first that applies of: {', '.join(REASONS)}."},
    [FULL_INDICATORS],
)

DELETED_MARKINGS = Log(
    "_deleted_markings",
    "One row per value that the service's answers hold, and that stood in a package which was deleted or replaced.",
    [
        Column("value", "VARCHAR", "The value, its canonical form or its host."),
        Column("tlp", "VARCHAR", "The marking that it had."),
        Column("recorded_at", "TIMESTAMPTZ", "When the package went."),
        SEQUENCE,
    ],
    folder="markings",
)

DECLARATIONS: list[Declaration] = [
    DELETED_MARKINGS,
    View("_related_markings", "The marking that each related value takes from what led to it.", inherits=[ELIGIBILITY]),
    Macro("_with_withholding", "Rows like those of _indicators, and why each is withheld.", returns_table=True),
    ELIGIBILITY,
    View("withheld", "One row per indicator that exports leave out.", inherits=[ELIGIBILITY]),
    View(
        "_protected_listings",
        "The values that are withheld as protected, found without judging every indicator.",
        inherits=[ELIGIBILITY],
    ),
    View("exported", "One row per indicator that is safe to block: those not in withheld.", inherits=[ELIGIBILITY]),
]
