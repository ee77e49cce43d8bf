"""The warehouse's state at a glance. Reading it writes nothing to the warehouse."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta

import msgspec

from ioclake import calendar
from ioclake.catalog.views import open_views
from ioclake.curation.protection import protected_notes
from ioclake.curation.suppressions import too_narrow
from ioclake.curation.watches import broken_watches
from ioclake.quota.budgets import RECENT_DAYS, Budget, read_budgets
from ioclake.quota.clock import read_clock
from ioclake.settings import Settings
from ioclake.sources.feeds import FEEDS, Feed, subscribed
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.feeds import doubts
from ioclake_pipelines.operations.health import HEADLINES, Reason, assess
from ioclake_pipelines.other_feeds.overview import unresolved_markings
from ioclake_pipelines.other_feeds.state import FeedState, feed_states
from ioclake_pipelines.publish.inspection import disk_bytes, open_to_others

_MARKS = {"loaded": "#", "doubted": "?", "missing": ".", "failed": "!"}
_SHOWN = 10


class Gap(msgspec.Struct):
    feed: Feed
    feed_date: date
    status: str
    retrievable_until: date
    cause: str | None


class Doubt(msgspec.Struct):
    feed: Feed
    feed_date: date
    retrievable_until: date
    doubt: str


class Status(msgspec.Struct):
    home: str
    synthetic: bool
    stale: bool
    """Yesterday's packages are not both loaded and published."""
    days: dict[Feed, dict[date, str]]
    gaps: list[Gap]
    lost: int
    unpublished: int
    warnings: list[str]
    budgets: list[Budget]
    disk_bytes: dict[str, int]
    person_needed: bool
    reasons: list[Reason]
    doubted: list[Doubt]
    feeds: list[FeedState]
    """Those that are not the service's."""


def read_status(warehouse: Warehouse, settings: Settings) -> Status:
    health = assess(warehouse, settings)
    warnings = [
        f"{one.feed} {one.day}: {warning}"
        for one in health.window
        if one.day >= calendar.today() - timedelta(days=RECENT_DAYS)
        for warning in filter(None, [*one.warnings, doubts.remark(one)])
    ]
    budgets, feeds = [], []
    with health.noting_damage():
        feeds = feed_states(warehouse, settings)
        budgets = read_budgets(warehouse, settings)
        warnings += _notes(warehouse, settings)
    warnings += [one.warning for one in budgets if one.warning]
    until = calendar.retrievable_until
    return Status(
        home=warehouse.store.location,
        synthetic=warehouse.marker.synthetic,
        stale=any(record.day == calendar.yesterday() for record in health.gaps + health.unpublished),
        days={
            feed: {one.day: one.status for one in health.window if one.feed == feed} for feed in subscribed(settings)
        },
        gaps=[Gap(one.feed, one.day, one.status, until(one.day), one.problem) for one in health.gaps],
        lost=health.lost,
        unpublished=len(health.unpublished),
        warnings=warnings,
        budgets=budgets,
        disk_bytes=disk_bytes(warehouse),
        person_needed=bool(health.reasons),
        reasons=health.reasons,
        doubted=[Doubt(feed, day, until(day), doubt) for (feed, day), doubt in health.doubted.items()],
        feeds=feeds,
    )


def _notes(warehouse: Warehouse, settings: Settings) -> list[str]:
    """What needs no person now, but would surprise one."""
    with open_views(warehouse, settings, ["suppressions"]) as connection:
        notes = too_narrow(connection) + broken_watches(warehouse, settings)
    notes += [
        f"The {feed} feed is turned off in IOCLAKE_FEEDS_OFF." for feed in FEEDS if feed not in subscribed(settings)
    ]
    if read_clock(warehouse).wrong:
        notes.append("At the last contact, the clock was hours from the service's. No queries go out until they agree.")
    notes += unresolved_markings(warehouse, settings)
    return notes + protected_notes(warehouse, settings) + open_to_others(warehouse)


def describe(status: Status) -> list[str]:
    from rich.filesize import decimal

    lines = [
        _verdict(status),
        *_capped([f"  {reason.text}" for reason in status.reasons]),
        "",
        f"Warehouse  {status.home}{' (synthetic data)' if status.synthetic else ''}",
        f"State      {_state(status)}",
        "Disk       " + ", ".join(f"{part} {decimal(size)}" for part, size in status.disk_bytes.items()),
        *_calendars(status),
    ]
    if status.feeds:
        width = max(len(one.feed) for one in status.feeds)
        lines += ["", "Other feeds", *(f"  {one.feed:<{width}}  {one}" for one in status.feeds)]
    if status.gaps:
        lines += ["", "Gaps, the nearest to expiry first"]
        lines += _capped(
            [
                f"  {gap.feed:<4} {gap.feed_date}  {gap.status:<7}  until {gap.retrievable_until}  {gap.cause or ''}"
                for gap in status.gaps
            ]
        )
    if status.doubted:
        lines += ["", "Doubted, and fetched again until they change or settle"]
        lines += _capped(
            [f"  {one.feed:<4} {one.feed_date}  until {one.retrievable_until}  {one.doubt}" for one in status.doubted]
        )
    if status.lost:
        lines += ["", f"Lost for good: {counted(status.lost, 'package')} that expired before being downloaded."]
    if status.budgets:
        lines += ["", *_budgets(status.budgets)]
    if status.warnings:
        lines += ["", *(f"Warning: {warning}" for warning in status.warnings)]
    return [line.rstrip() for line in lines]


def _verdict(status: Status) -> str:
    if status.reasons:
        return f"A person is needed: {'; '.join(dict.fromkeys(HEADLINES[one.code] for one in status.reasons))}."
    deadlines = [gap.retrievable_until for gap in status.gaps] + [one.retrievable_until for one in status.doubted]
    if deadlines:
        return f"No person is needed yet: {_open_days(status)}, and the first expires after {min(deadlines)}."
    return f"No person is needed: all {calendar.WINDOW_DAYS} days of each feed are loaded and published."


def _state(status: Status) -> str:
    if status.stale:
        return "STALE: yesterday is not loaded and published"
    if status.gaps or status.doubted:
        return f"yesterday is loaded and published, but {_open_days(status)}"
    return "yesterday is loaded and published" if status.reasons else "up to date"


def _open_days(status: Status) -> str:
    counts = {"missing": len(status.gaps), "doubted": len(status.doubted)}
    return " and ".join(f"{counted(n, 'package is', 'packages are')} {state}" for state, n in counts.items() if n)


def _calendars(status: Status) -> Iterator[str]:
    for feed, days in status.days.items():
        states = days | {one.feed_date: "doubted" for one in status.doubted if one.feed == feed}
        counts = ", ".join(f"{count} {name}" for name, count in Counter(states.values()).most_common())
        yield from ("", f"{feed + ' feed':<10} 1        10        20        30   {counts}")
        months: dict[str, list[str]] = {}
        for day, state in states.items():
            months.setdefault(f"{day:%Y-%m}", [" "] * 31)[day.day - 1] = _MARKS[state]
        yield from (f"  {month}  {''.join(marks)}" for month, marks in months.items())
    yield from ("", "  ".join(f"{mark} {name}" for name, mark in _MARKS.items()))


def _budgets(budgets: list[Budget]) -> Iterator[str]:
    yield f"Endpoint   used today     backlog  new a day  days to clear  answered, of the last {RECENT_DAYS} days"
    for one in budgets:
        used = f"{one.spent:,}/{one.budget:,}"
        needed = "never" if one.days_to_clear is None else f"{one.days_to_clear:,}"
        # Rounded down, so that 100% means all.
        share = f"{100 * one.answered // one.recent:>3}% ({one.answered:,} of {one.recent:,})" if one.recent else ""
        yield f"{one.endpoint:<8} {used:>12} {one.backlog:>11,} {one.arriving:>10,} {needed:>14}  {share}"


def _capped(lines: list[str]) -> list[str]:
    if len(lines) <= _SHOWN:
        return lines
    return [*lines[:_SHOWN], f"  and {len(lines) - _SHOWN} more; --format json lists them all"]
