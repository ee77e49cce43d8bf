"""How long a value stays active after its last listing, where the feed gives no end."""

from collections.abc import Mapping

from msgspec.structs import replace

from ioclake.catalog.declaration import Declaration
from ioclake.settings import Settings
from ioclake.storage.table import SEQUENCE, Column, Log

DEFAULT_DAYS = {"hash": 365, "domain": 180, "url": 30, "ip": 30}

LIFETIMES = Log(
    "_lifetimes",
    "One row per lifetime that a run recorded. The last of each kind is the warehouse's.",
    [
        Column("recorded_at", "TIMESTAMPTZ", "When it was recorded."),
        Column("kind", "VARCHAR", "hash, domain, url or ip."),
        Column("days", "INTEGER", "The lifetime."),
        SEQUENCE,
    ],
    folder="lifetimes",
)
LATEST = "SELECT kind, arg_max(days, sequence) FROM ({}) GROUP BY kind"

DECLARATIONS: list[Declaration] = [LIFETIMES]


def own(settings: Settings) -> dict[str, int]:
    """The lifetimes that this process sets."""
    return {kind: days for kind in DEFAULT_DAYS if (days := getattr(settings, f"lifetime_{kind}_days"))}


def shared(settings: Settings) -> Settings:
    """The settings for what others will read, which has the warehouse's lifetimes whoever writes it."""
    return replace(settings, **{f"lifetime_{kind}_days": None for kind in DEFAULT_DAYS})


def macro(chosen: Mapping[str, int]) -> str:
    return (
        "CREATE MACRO _lifetime_days(endpoint) AS CASE endpoint "
        "WHEN 'file' THEN {hash} WHEN 'domain' THEN {domain} WHEN 'url' THEN {url} ELSE {ip} END;"
    ).format_map({**DEFAULT_DAYS, **chosen})
