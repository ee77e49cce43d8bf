"""Which days are held, and which still need work."""

from collections.abc import Iterable
from datetime import date

from ioclake import calendar
from ioclake.sources.feeds import FEEDS, Feed
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.feeds.load import stored_days
from ioclake_pipelines.feeds.stix import READER_VERSION

URGENT_DAYS = 7
DAYS_PER_RUN = 10
"""A Dagster run costs more than a small package does, so one run takes several days."""


def window(warehouse: Warehouse) -> list[DayRecord]:
    """A record for each feed and each day that the service still has."""
    first = calendar.window_start()
    known = {(record.feed, record.day): record for record in warehouse.day_records(since=first)}
    return [
        known.get((feed, day)) or DayRecord(feed=feed, day=day)
        for feed in FEEDS
        for day in calendar.between(first, calendar.yesterday())
    ]


def not_loaded(records: Iterable[DayRecord]) -> list[DayRecord]:
    """Those not loaded, the nearest to expiry first."""
    return sorted((record for record in records if not record.revision), key=lambda record: record.day)


def is_urgent(record: DayRecord) -> bool:
    return (calendar.retrievable_until(record.day) - calendar.today()).days < URGENT_DAYS


def describe_urgent(records: Iterable[DayRecord]) -> str | None:
    """A sentence on the gaps that are about to be lost, if there are any."""
    urgent = [record for record in not_loaded(records) if is_urgent(record)]
    if not urgent:
        return None
    named = ", ".join(f"{one.feed} {one.day} (until {calendar.retrievable_until(one.day)})" for one in urgent)
    return f"The service will soon drop these packages, which are not loaded: {named}."


def wanted(warehouse: Warehouse) -> list[DayRecord]:
    """Days to download, and days of any age whose stored package is yet to be parsed by this version."""
    found = {(record.feed, record.day): record for record in window(warehouse) if not record.downloaded}
    records = {(record.feed, record.day): record for record in warehouse.day_records()}
    for (feed, day), newest in stored_days(warehouse).items():
        record = records.get((feed, day)) or DayRecord(feed=feed, day=day)
        if record.reader_version != READER_VERSION or newest.key not in (record.revision, *record.unreadable):
            found[feed, day] = record
    return list(found.values())


def first_day(warehouse: Warehouse) -> date:
    """Where the partitions start. It only ever moves earlier, with an import."""
    return min([warehouse.marker.first_day, *(day for _, day in stored_days(warehouse))])


def spans(records: Iterable[DayRecord]) -> list[tuple[list[date], set[Feed]]]:
    """The records as runs: consecutive days that need the same feeds, oldest first."""
    feeds: dict[date, set[Feed]] = {}
    for record in records:
        feeds.setdefault(record.day, set()).add(record.feed)
    runs: list[tuple[list[date], set[Feed]]] = []
    for day in sorted(feeds):
        span, same = runs[-1] if runs else ([], set())
        if same == feeds[day] and span[-1] + calendar.ONE_DAY == day and len(span) < DAYS_PER_RUN:
            span.append(day)
        else:
            runs.append(([day], feeds[day]))
    return runs
