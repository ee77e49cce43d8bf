"""Which days are held, and which still need work."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta

from msgspec.structs import replace

from ioclake import calendar
from ioclake.catalog.feed_days import SUBSCRIPTIONS
from ioclake.errors import UsageError
from ioclake.settings import Settings
from ioclake.sources.feeds import FEEDS, Feed, subscribed
from ioclake.storage.day_records import DayRecord
from ioclake.storage.logs import append
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.feeds import doubts
from ioclake_pipelines.feeds.packages import address_fingerprint, stored_days
from ioclake_pipelines.feeds.parse import is_parsed
from ioclake_pipelines.feeds.records import Records, read_records
from ioclake_pipelines.service.transport import ServiceUnusable

DAYS_PER_RUN = 10
"""A Dagster run costs more than a small package does, so one run takes several days."""

_LONGEST_PAUSE = timedelta(hours=6)
_URGENT_PAUSE = timedelta(minutes=30)
_TOO_MANY_ABSENT = 28


def recent_records(warehouse: Warehouse) -> Records:
    """Those of the window and after, and of the earlier days that the window's are compared with."""
    return read_records(warehouse, calendar.window_start() - doubts.NEARBY)


def window_of(
    records: Records, settings: Settings, first: date | None = None, last: date | None = None
) -> list[DayRecord]:
    """A record for each feed that is on, and each day that the service still has."""
    days = calendar.between(
        max(calendar.window_start(), first or date.min), min(calendar.yesterday(), last or date.max)
    )
    return [records.get((feed, day)) or DayRecord(feed=feed, day=day) for feed in subscribed(settings) for day in days]


def record_subscriptions(warehouse: Warehouse, settings: Settings) -> list[str]:
    """Let every reader know which feeds are off. A process with no service, such as an analyst's, has no say."""
    off = [feed for feed in FEEDS if feed not in subscribed(settings)]
    label, entries = "".join(off) or "none", warehouse.raw_files(SUBSCRIPTIONS.prefix)
    if not settings.base_url or label == (entries[-1].label if entries else "none"):
        return []
    damage = append(warehouse, SUBSCRIPTIONS, [{"feeds_off": off}], label)
    return [*damage, f"Recorded in the warehouse, for everyone. Feeds turned off: {', '.join(off) or 'none'}."]


def not_loaded(records: Iterable[DayRecord]) -> list[DayRecord]:
    """Those not loaded, the nearest to expiry first."""
    return sorted((record for record in records if not record.revision), key=lambda record: record.day)


def is_urgent(record: DayRecord) -> bool:
    return calendar.urgent_from(record.day) <= calendar.today()


def wanted(
    warehouse: Warehouse,
    settings: Settings,
    first: date | None = None,
    last: date | None = None,
    *,
    refetch: bool = False,
) -> list[DayRecord]:
    """Days to download or look at again, and days of any age whose stored packages are yet to be parsed."""
    records = read_records(warehouse)
    found = {}
    for record in window_of(records, settings):
        usual = doubts.usual_listings(records, record.feed, record.day)
        if refetch or not record.downloaded or doubts.needs_another_look(record, usual, recheck=settings.recheck):
            found[record.feed, record.day] = record
    for key, held in stored_days(warehouse, FEEDS).items():
        record = records.get(key) or DayRecord(feed=key[0], day=key[1])
        # Days that have come since can change which revision is the one to load.
        if not is_parsed(record, held) or (
            len(record.parsed) > 1 and doubts.choose(record, doubts.usual_listings(records, *key)) != record.revision
        ):
            found[key] = record
    return [record for record in found.values() if (first or date.min) <= record.day <= (last or date.max)]


def is_due(record: DayRecord, settings: Settings, tries: int = 0, last: datetime | None = None) -> bool:
    """Whether the daemon tries a wanted day now. `tries` and `last` count runs that left no trace in the record."""
    now = calendar.now()
    # What failed at another address, or under another parameter, says nothing of how it would go now.
    if record.tried_with != address_fingerprint(settings):
        record = replace(record, tries=0, tried_at=None)
    # A try in the future was stamped by a wrong clock, and must not hold the day back until then.
    tried = [moment for moment in (record.tried_at, last) if moment and moment <= now]
    tries = max(tries, record.tries)
    if record.day >= now.date():
        return False
    if not tries or not tried:
        return True
    longest = _URGENT_PAUSE if is_urgent(record) and calendar.in_window(record.day) else _LONGEST_PAUSE
    return now - max(tried) >= min(timedelta(seconds=settings.heal_seconds * 2 ** min(tries, 20)), longest)


def summary(warehouse: Warehouse, first: date | None, last: date | None, settings: Settings) -> list[str]:
    """How these days of the window stand after loading."""
    records = recent_records(warehouse)
    days = window_of(records, settings, first, last)
    lines = [f"{len(days) - len(not_loaded(days))} of {len(days)} packages are loaded."]
    keys = {(record.feed, record.day) for record in days}
    return lines + [
        f"Warning: {feed} {day} is doubted, and will be fetched again. {doubt}"
        for (feed, day), doubt in doubts.doubts(records).items()
        if (feed, day) in keys
    ]


def check_base_url(
    warehouse: Warehouse, settings: Settings, first: date | None = None, last: date | None = None
) -> None:
    """A wrong base path answers 404 to feeds and to queries alike, which would all be recorded as having no data."""
    if cause := wrong_base_url(window_of(recent_records(warehouse), settings, first, last), settings):
        raise ServiceUnusable(cause)


def wrong_base_url(days: list[DayRecord], settings: Settings) -> str | None:
    address = address_fingerprint(settings)
    absent = sum(record.unpublished and record.tried_with == address for record in days)
    if absent >= _TOO_MANY_ABSENT and not any(record.downloaded for record in days):
        return "The service has none of these days. Check IOCLAKE_BASE_URL."
    return None


def check_range(first: date | None, last: date | None) -> list[str]:
    """Refuse a range that can hold no package. Returns notes on the parts of it that hold none."""
    newest, oldest = calendar.yesterday(), calendar.window_start()
    if first and first > newest:
        raise UsageError(f"{first} is in the future, or not over yet. The newest package is that of {newest} (UTC).")
    if first and last and first > last:
        raise UsageError(f"--from {first} is after --to {last}.")
    notes = []
    if last and last > newest:
        notes.append(f"Days after {newest} (UTC) are in the future, or not over yet, so they have no package.")
    if min(first or oldest, last or oldest) < oldest:
        notes.append(
            f"Days before {oldest} have expired: the service keeps {calendar.WINDOW_DAYS} days. "
            "`ioclake import` loads older packages from disk."
        )
    return notes


def first_day(warehouse: Warehouse) -> date:
    """Where the partitions start. An import moves it earlier, as does setting right a clock that was ahead."""
    return min(
        [warehouse.marker.first_day, calendar.window_start(), *(day for _, day in stored_days(warehouse, FEEDS))]
    )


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
