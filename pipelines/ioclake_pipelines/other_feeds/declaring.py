"""Declaring a feed. Each change is an entry in a log in raw/, and the view `feeds` has the last of each."""

import re
from contextlib import AbstractContextManager
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from ioclake.catalog.declared import FEED_LOG
from ioclake.catalog.views import open_views
from ioclake.curation.decisions import record
from ioclake.errors import UsageError
from ioclake.settings import PREFIX, Settings
from ioclake.sources.feeds import FEEDS
from ioclake.storage.logs import publish_logs
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.feeds.packages import IMPORT

DEFAULT_MINUTES = 6 * 60
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_MINUTES = {"d": 24 * 60, "h": 60, "m": 1}


class Declared(msgspec.Struct, frozen=True):
    """A row of the view `feeds`."""

    feed: str
    way: str = IMPORT
    address: str | None = None
    every_minutes: int | None = None
    tlp: str = "amber"
    export: bool = False
    lifetime_days: int | None = None
    rolling: bool = False
    columns: list[str] | None = None

    def variable(self, secret: str) -> str:
        return f"{PREFIX}FEED_{self.feed.upper().replace('-', '_')}_{secret}"

    def schedule(self) -> str:
        rolling = ", as a list of recent additions" if self.rolling else ""
        return f"{self.feed} is fetched every {interval(self.every_minutes or 0)} from {self.address}{rolling}"

    def trust(self) -> str:
        """What happens to its values, for a person."""
        leaves = "are exported" if self.export else f"are not exported (`ioclake feed {self.feed} --export` allows it)"
        lifetime = f" Their lifetime is {counted(self.lifetime_days, 'day')}." if self.lifetime_days else ""
        sent = "" if self.tlp in ("clear", "green") else ", so by default they are not sent to the service"
        return (
            f"The values of {self.feed} are looked up and hunted, and {leaves}. "
            f"Unmarked ones count as TLP:{self.tlp.upper()}{sent}.{lifetime}"
        )


def feed_lock(warehouse: Warehouse, name: str) -> AbstractContextManager[object]:
    """Held by whoever changes the feed's declaration or its packages."""
    return warehouse.store.lock(f"feed-{name}")


def check_name(name: str) -> None:
    if name in FEEDS:
        raise UsageError(f"{name} is one of the service's feeds, which cannot be changed or removed.")
    if name.lower() in FEEDS or not _NAME.fullmatch(name):
        raise UsageError(f"A feed cannot be called {name[:80]!r}. Use up to 40 small letters, digits, - and _.")


def declared_feeds(warehouse: Warehouse, settings: Settings) -> dict[str, Declared]:
    """All but the service's, by name. It writes nothing."""
    if FEED_LOG.name not in warehouse.published():
        return {}
    with open_views(warehouse, settings, ["feeds"]) as connection:
        rows = connection.sql("FROM feeds WHERE way <> 'service' ORDER BY feed").select(*Declared.__struct_fields__)
        return {row[0]: Declared(*row) for row in rows.fetchall()}


def find(warehouse: Warehouse, settings: Settings, name: str) -> Declared:
    if found := declared_feeds(warehouse, settings).get(name):
        return found
    raise UsageError(
        f"There is no feed {name[:80]!r}. `ioclake feed` lists them; --url, --taxii or `ioclake import` makes one."
    )


def declare(warehouse: Warehouse, settings: Settings, name: str, **changes: Any) -> Declared:
    """Make the feed, or change what is given and not None. The caller holds `feed_lock`."""
    check_name(name)
    publish_logs(warehouse, [FEED_LOG])
    held = declared_feeds(warehouse, settings)
    before = held.get(name, Declared(name))
    after = replace(before, **{field: value for field, value in changes.items() if value is not None})
    after = replace(after, lifetime_days=after.lifetime_days or None)
    if after.address and not after.every_minutes:
        after = replace(after, every_minutes=DEFAULT_MINUTES)
    _check(before, after)
    for other in held.values():
        if other.feed != name and other.variable("") == after.variable(""):
            raise UsageError(f"The name is too like that of the feed {other.feed}: they would share their secrets.")
    if after != held.get(name):
        record(warehouse, FEED_LOG, "declare", asdict(after))
    return after


def _check(before: Declared, after: Declared) -> None:
    if before.way not in (IMPORT, after.way):
        raise UsageError(f"{after.feed} is fetched with --{before.way}. Choose another name, or remove it first.")
    if after.every_minutes and not after.address:
        raise UsageError("--every is for a feed with --url or --taxii.")
    if (after.rolling or after.columns) and after.way != "url":
        raise UsageError("--rolling and --column are for a list that is polled with --url.")


def minutes(text: str) -> int:
    found = re.fullmatch(r"([1-9][0-9]{0,4}) ?([mhd])", text.strip().lower())
    if not found:
        raise UsageError(f"{text!r} is no interval. Write minutes, hours or days, as in 30m, 6h or 1d.")
    return int(found[1]) * _MINUTES[found[2]]


def interval(count: int) -> str:
    return next(f"{count // size}{unit}" for unit, size in _MINUTES.items() if count % size == 0)
