"""The warehouse's state at a glance."""

from collections import Counter
from datetime import date, timedelta
from itertools import chain

import msgspec

from ioclake import calendar
from ioclake.quota.spending import spending
from ioclake.settings import Settings
from ioclake.sources.feeds import FEEDS, Feed
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.feeds import gaps

_MARKS = {"loaded": "#", "missing": ".", "failed": "!"}
_GAPS_SHOWN = 10


class Gap(msgspec.Struct):
    feed: Feed
    feed_date: date
    status: str
    retrievable_until: date
    cause: str | None


class Budget(msgspec.Struct):
    endpoint: str
    budget: int
    spent: int
    backlog: int
    days_needed: int | None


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


def read_status(warehouse: Warehouse, settings: Settings) -> Status:
    window, records = gaps.window(warehouse), warehouse.day_records()
    published = set(chain.from_iterable(warehouse.published().values()))
    hidden = [record for record in records if not published.issuperset(chain.from_iterable(record.files.values()))]
    missing = gaps.not_loaded(window)
    expired = calendar.between(warehouse.marker.first_day, calendar.window_start() - calendar.ONE_DAY)
    kept = {(record.feed, record.day) for record in records if record.revision or record.unreadable}
    return Status(
        home=warehouse.store.location,
        synthetic=warehouse.marker.synthetic,
        stale=any(record.day == calendar.yesterday() for record in missing + hidden),
        days={feed: {one.day: one.status for one in window if one.feed == feed} for feed in FEEDS},
        gaps=[Gap(one.feed, one.day, one.status, calendar.retrievable_until(one.day), one.problem) for one in missing],
        lost=sum((feed, day) not in kept for feed in FEEDS for day in expired),
        unpublished=len(hidden),
        warnings=[
            f"{one.feed} {one.day}: {warning}"
            for one in window
            if one.day >= calendar.today() - timedelta(days=7)
            for warning in one.warnings
        ],
        budgets=[
            Budget(one.endpoint, one.budget, one.spent, one.backlog, one.days_needed)
            for one in spending(warehouse, settings)
        ],
        disk_bytes={
            part: sum(entry.size for entry in warehouse.store.list(f"{part}/")) for part in ("raw", "tables", "dagster")
        },
    )


def describe(status: Status) -> list[str]:
    from rich.filesize import decimal

    lines = [f"Warehouse  {status.home}{' (synthetic data)' * status.synthetic}"]
    lines.append(f"State      {'STALE: yesterday is not loaded and published' if status.stale else 'up to date'}")
    lines.append("Disk       " + ", ".join(f"{part} {decimal(size)}" for part, size in status.disk_bytes.items()))
    for feed, marks_by_day in status.days.items():
        counts = ", ".join(f"{count} {name}" for name, count in Counter(marks_by_day.values()).most_common())
        lines += ["", f"{feed + ' feed':<10} 1        10        20        30   {counts}", *_months(marks_by_day)]
    lines += ["", "  ".join(f"{mark} {name}" for name, mark in _MARKS.items())]
    if status.gaps:
        lines += ["", "Gaps, the nearest to expiry first"]
        for gap in status.gaps[:_GAPS_SHOWN]:
            lines.append(
                f"  {gap.feed:<4} {gap.feed_date}  {gap.status:<7}  until {gap.retrievable_until}  {gap.cause or ''}"
            )
        if len(status.gaps) > _GAPS_SHOWN:
            lines.append(f"  and {len(status.gaps) - _GAPS_SHOWN} more; --format json lists them all")
    if status.lost:
        lines += ["", f"Lost for good: {status.lost} packages that expired before they were downloaded."]
    if status.unpublished:
        lines += ["", f"Loaded but not yet published: {status.unpublished} packages. `ioclake run` publishes them."]
    lines += [f"Warning: {warning}" for warning in status.warnings]
    lines += ["", "Endpoint   used today     backlog  days to clear"]
    for one in status.budgets:
        used, needed = f"{one.spent:,}/{one.budget:,}", "never" if one.days_needed is None else f"{one.days_needed:,}"
        lines.append(f"{one.endpoint:<8} {used:>12} {one.backlog:>11,} {needed:>14}")
    return [line.rstrip() for line in lines]


def _months(marks_by_day: dict[date, str]) -> list[str]:
    rows: dict[str, list[str]] = {}
    for day, status in marks_by_day.items():
        rows.setdefault(f"{day:%Y-%m}", [" "] * 31)[day.day - 1] = _MARKS[status]
    return [f"  {month}  {''.join(marks)}" for month, marks in rows.items()]
