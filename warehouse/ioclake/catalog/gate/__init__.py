"""The one rule that decides what may leave: a marked value passes an outlet only up to that outlet's ceiling."""

from typing import Literal, get_args

from ioclake.catalog.declaration import Declaration, Macro
from ioclake.catalog.indicators.tlp import LEVELS
from ioclake.settings import Settings

Outlet = Literal["queries", "webhook", "exports", "brief"]

DECLARATIONS: list[Declaration] = [
    Macro(
        "_strictness",
        "A TLP or PAP level as a number, which is higher for a stricter one, and 0 for no marking.",
        generated=f"CREATE MACRO _strictness(level) AS coalesce(list_position({list(LEVELS)}, level), 0);",
    ),
    Macro("_may_leave", "Whether a value with this TLP may pass an outlet."),
    Macro("_may_ask", "Whether a value with these markings may be sent to the service."),
]


def ceilings_macro(settings: Settings) -> str:
    """`_ceiling(outlet)`, and `_ceiling('pap')` for the PAP of queries."""
    levels = {outlet: getattr(settings, f"max_tlp_{outlet}") for outlet in get_args(Outlet)}
    levels["pap"] = settings.max_pap_queries
    cases = " ".join(f"WHEN '{outlet}' THEN '{level}'" for outlet, level in levels.items())
    return f"CREATE MACRO _ceiling(outlet) AS CASE outlet {cases} END;"
