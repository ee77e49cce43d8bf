"""Whether a person is needed, and why: the one judgment behind `status`, the `coverage` check and the webhook."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Literal

import msgspec

from ioclake import calendar
from ioclake.catalog.views import open_views
from ioclake.errors import IoclakeError
from ioclake.exports import stale_exports
from ioclake.settings import Settings
from ioclake.sources.feeds import FEEDS, Feed, subscribed
from ioclake.storage.day_records import DayRecord
from ioclake.storage.manifest import keys_of
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.alerts.webhook import send_once
from ioclake_pipelines.feeds import doubts, gaps
from ioclake_pipelines.feeds.other.days import unpublished_days
from ioclake_pipelines.feeds.packages import stored_days
from ioclake_pipelines.feeds.records import Records, read_records
from ioclake_pipelines.other_feeds.state import feed_problems
from ioclake_pipelines.publish.inspection import clock_behind, known_damage, unpublished
from ioclake_pipelines.sightings.last_pass import log_problems

LATE_HOUR = 18
"""The service's publish time is unknown, so before this hour, UTC, a missing yesterday is no news."""
_PUBLISHING_TIME = timedelta(hours=3)
"""How long the daemon may take to publish. A large budget keeps it enriching for hours."""
_UNPUBLISHED_SINCE = "commits/alerts/unpublished.json"
_NAMED, _NAMED_EXPIRING = 14, 4

Code = Literal["clock", "damage", "base_url", "expiring", "late", "doubted", "unpublished", "exports", "logs", "feed"]
HEADLINES: dict[Code, str] = {
    "clock": "the clock is behind the warehouse",
    "damage": "stored data is damaged",
    "base_url": "the base URL is probably wrong",
    "expiring": "missing or doubted days are about to expire",
    "late": "yesterday is not loaded",
    "doubted": "yesterday is doubted",
    "unpublished": "stored data is not yet published",
    "exports": "an export is stale",
    "logs": "logs could not be hunted",
    "feed": "a feed could not be fetched, or is doubted",
}
"""The gravest first."""


class Reason(msgspec.Struct):
    code: Code
    text: str


@dataclass
class Health:
    window: list[DayRecord]
    doubted: dict[tuple[Feed, date], str]
    """The doubted days of the window."""
    reasons: list[Reason] = field(default_factory=list)
    """Why a person is needed. Empty if none is."""
    unpublished: list[DayRecord] = field(default_factory=list)
    lost: int = 0

    @property
    def gaps(self) -> list[DayRecord]:
        return gaps.not_loaded(self.window)

    def add(self, code: Code, *texts: str) -> None:
        self.reasons += [Reason(code, text) for text in texts if Reason(code, text) not in self.reasons]
        self.reasons.sort(key=lambda reason: list(HEADLINES).index(reason.code))

    @contextmanager
    def noting_damage(self) -> Iterator[None]:
        """A warehouse that cannot be read is what the judgment is for, so it must not stop it."""
        try:
            yield
        except IoclakeError as error:
            self.add("damage", str(error))


def assess(warehouse: Warehouse, settings: Settings, *, publishing: bool = False) -> Health:
    """Only reads. `publishing` is for a run that has yet to publish the rest of what is stored."""
    records = read_records(warehouse)
    health = Health(gaps.window_of(records, settings), doubts.doubts(records, calendar.window_start()))
    for reason in _of_days(health.window, health.doubted):
        health.add(reason.code, reason.text)
    if cause := gaps.wrong_base_url(health.window, settings):
        health.add("base_url", cause)
    health.add("clock", *clock_behind(warehouse))
    with health.noting_damage():
        health.add("damage", *known_damage(warehouse))
    with health.noting_damage():
        _compare_with_published(warehouse, settings, records, health)
        if not publishing:
            health.add("unpublished", *_of_unpublished(health.unpublished), *unpublished(warehouse))
    with health.noting_damage():
        health.add("logs", *log_problems(warehouse, settings))
    with health.noting_damage():
        health.add("feed", *feed_problems(warehouse, settings))
        if not publishing:
            health.add("unpublished", *_of_unpublished(unpublished_days(warehouse)))
            health.add("exports", *stale_exports(warehouse, settings))
    return health


def tell_health(warehouse: Warehouse, settings: Settings, health: Health, *, busy: bool = False) -> None:
    """Tell the webhook, at most once a UTC day. `busy` is for the daemon, whose work may be under way."""
    if settings.webhook_url is None:
        return
    reasons = health.reasons
    if busy and warehouse.marker.first_day == calendar.window_start():
        # A warehouse made today has untried days only because its first backfill is under way.
        tried = _of_days([record for record in health.window if record.tries], health.doubted)
        reasons = [*tried, *(reason for reason in reasons if reason.code not in ("expiring", "late", "doubted"))]
    early = {
        "exports": busy,
        "late": calendar.now().hour < LATE_HOUR,
        "unpublished": busy and not _is_stuck(warehouse, health),
    }
    lines = [reason.text for reason in reasons if not early.get(reason.code)]
    heading = "A person is needed." if lines else "No person is needed yet."
    # A doubted yesterday is among the reasons already.
    others = [
        f"{feed} {day} is doubted. {doubt}"
        for (feed, day), doubt in health.doubted.items()
        if day < calendar.yesterday()
    ]
    if lines := lines + others[-_NAMED:]:
        send_once(warehouse, settings, "health", [str(calendar.today())], lambda _: "\n".join([heading, *lines]))


def _of_days(window: list[DayRecord], doubted: dict[tuple[Feed, date], str]) -> Iterator[Reason]:
    missing = gaps.not_loaded(window)
    unsure = sorted((one for one in window if (one.feed, one.day) in doubted), key=lambda one: one.day)
    for days, state in (missing, "not loaded"), (unsure, "doubted"):
        if urgent := list(filter(gaps.is_urgent, days)):
            yield Reason("expiring", _expiring(urgent, state))
    for one in missing:
        if one.day == calendar.yesterday():
            yield Reason("late", f"Yesterday's {one.feed} package is not loaded. {one.problem or ''}".rstrip())
    for one in unsure:
        if one.day == calendar.yesterday():
            yield Reason("doubted", f"Yesterday's {one.feed} package is doubted. {doubted[one.feed, one.day]}")


def _expiring(urgent: list[DayRecord], state: str) -> str:
    named = [f"{one.feed} {one.day} (until {calendar.retrievable_until(one.day)})" for one in urgent]
    if len(named) > _NAMED_EXPIRING:
        named[2:] = [f"and {len(named) - 2} more, up to {urgent[-1].day}"]
    some = counted(len(urgent), "package that is", "packages that are")
    return f"The service will soon drop {some} {state}: {', '.join(named)}. Run `ioclake run`."


def _compare_with_published(warehouse: Warehouse, settings: Settings, records: Records, health: Health) -> None:
    """Find the days whose packages readers do not see as they are stored, and count those that are lost."""
    unparsed = {}
    for (feed, day), held in stored_days(warehouse, FEEDS).items():
        record = records.get((feed, day)) or DayRecord(feed=feed, day=day)
        if held[-1].key not in (record.revision, *record.parsed, *record.unreadable):
            unparsed[feed, day] = record
    # If the tables cannot be read below, every stored day is left counted as unpublished.
    health.unpublished = list(({key: one for key, one in records.items() if one.revision} | unparsed).values())
    files = warehouse.published()
    published = set(keys_of(files))
    with open_views(warehouse, settings, ["feed_days"], files) as connection:
        rows = connection.execute("SELECT feed, feed_date, status, listings FROM feed_days").fetchall()
    # An empty package has no file to miss.
    shown = {(feed, day): listings for feed, day, _, listings in rows}
    health.lost = sum(status == "lost" and feed in subscribed(settings) for feed, _, status, _ in rows)
    health.unpublished = [
        record
        for record in health.unpublished
        if (key := (record.feed, record.day)) in unparsed
        or shown.get(key) != record.listings
        or not published.issuperset(keys_of(record.files))
    ]


def _is_stuck(warehouse: Warehouse, health: Health) -> bool:
    """Whether something has been unpublished at each look for longer than the daemon needs."""
    if all(reason.code != "unpublished" for reason in health.reasons):
        warehouse.store.delete(_UNPUBLISHED_SINCE)
        return False
    if (since := warehouse.read_if_intact(_UNPUBLISHED_SINCE, datetime)) and since <= calendar.now():
        return calendar.now() - since >= _PUBLISHING_TIME
    warehouse.commit(_UNPUBLISHED_SINCE, calendar.now())
    return False


def _of_unpublished(records: Sequence[DayRecord]) -> Iterator[str]:
    if records:
        few = len(records) <= _NAMED
        named = ", ".join(f"{one.feed} {one.day}" for one in records) if few else counted(len(records), "package")
        yield f"Stored but not yet published: {named}. `ioclake run` publishes them."
