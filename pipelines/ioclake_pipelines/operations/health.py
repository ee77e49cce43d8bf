"""Whether a person is needed, and why: the one judgment behind `status`, the `coverage` check and the webhook."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import chain
from typing import Literal, NamedTuple

from ioclake import calendar
from ioclake.settings import Settings
from ioclake.sources.feeds import Feed
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.feeds import doubts, gaps
from ioclake_pipelines.feeds.records import read_records
from ioclake_pipelines.operations.alerts import send_once

LATE_HOUR = 18
"""The service's publish time is unknown, so before this hour, UTC, a missing yesterday is no news."""
_CLOCK_TOLERANCE = timedelta(hours=1)
_NAMED = 6

Code = Literal["clock", "damage", "expiring", "late", "doubted", "unpublished"]


class Reason(NamedTuple):
    code: Code
    text: str


@dataclass
class Health:
    reasons: list[Reason]
    """Why a person is needed, the gravest first. Empty if none is."""
    window: list[DayRecord]
    doubted: dict[tuple[Feed, date], str]
    """The doubted days of the window."""
    unpublished: list[DayRecord]
    warnings: list[str]

    @property
    def gaps(self) -> list[DayRecord]:
        return gaps.not_loaded(self.window)

    @property
    def doubts(self) -> list[str]:
        return [f"{feed} {day} is doubted. {doubt}" for (feed, day), doubt in self.doubted.items()]


def assess(warehouse: Warehouse, settings: Settings, *, publishing: bool = False) -> Health:
    """Reads only. `publishing` is for a run that is yet to publish the rest of what is stored."""
    records = read_records(warehouse)
    window = gaps.window_of(records)
    doubted = {key: doubt for key, doubt in doubts.doubts(records).items() if calendar.in_window(key[1])}
    published = set(chain.from_iterable(warehouse.published().values()))
    hidden = [one for one in records.values() if not published.issuperset(chain.from_iterable(one.files.values()))]
    reasons = list(_of_days(window, doubted))
    if hidden and not publishing:
        reasons.append(Reason("unpublished", f"{counted(len(hidden), 'package')} loaded but not yet published."))
    return Health(reasons, window, doubted, hidden, [])


def alert_health(warehouse: Warehouse, settings: Settings, *, busy: bool = False) -> Health:
    """Tell the webhook, at most once a UTC day. `busy` is for the daemon, whose work may be under way."""
    health = assess(warehouse, settings)
    lines = [reason.text for reason in health.reasons if reason.code != "late" or calendar.now().hour >= LATE_HOUR]
    if lines := lines + health.doubts:
        send_once(warehouse, settings, "health", [str(calendar.today())], lambda _: "\n".join(lines))
    return health


def _of_days(window: list[DayRecord], doubted: dict[tuple[Feed, date], str]) -> Iterator[Reason]:
    missing = gaps.not_loaded(window)
    if urgent := gaps.describe_urgent(missing):
        yield Reason("expiring", urgent)
    for one in missing:
        if one.day == calendar.yesterday():
            yield Reason("late", f"Yesterday's {one.feed} package is not loaded.")
