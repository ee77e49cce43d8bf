"""Packages that may not be final: which are doubted, which revision is loaded, and when to look again.

All of it follows from the days' records, so the order in which days arrive does not matter.
"""

from datetime import date, datetime, timedelta
from itertools import takewhile
from statistics import median
from typing import NamedTuple

from ioclake import calendar
from ioclake.sources.feeds import Feed
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import RawFile, Warehouse
from ioclake.text import counted
from ioclake_pipelines.feeds.packages import DOWNLOAD, is_download_loaded
from ioclake_pipelines.feeds.records import Records, read_record
from ioclake_pipelines.service.clock import TOLERANCE

NEARBY = timedelta(days=14)
"""Wide enough that a week of thin packages does not become the norm."""
_OFFSETS = [timedelta(days=days) for days in range(-NEARBY.days, NEARBY.days + 1) if days]
_THIN_FACTOR = 4
_FEWEST_NEARBY = 2
_SETTLES_AFTER = timedelta(days=3)
_FRESH_DAYS = 3
_SECOND_LOOK_DAYS = 1, 7


class Revision(NamedTuple):
    key: str
    downloaded: bool
    stored_at: datetime
    listings: int
    digest: str


def history(record: DayRecord) -> list[Revision]:
    """The revisions that parse, oldest first."""
    return [
        Revision(key, file.label == DOWNLOAD, file.stored_at, parsed.listings, parsed.digest)
        for key, parsed in sorted(record.parsed.items())
        if (file := RawFile.named(key))
    ]


def usual_listings(records: Records, feed: Feed, day: date) -> float:
    """The median of the nearby days that have listings, or 0 where they are too few to tell.

    A day counts with its fullest revision, so that no day's choice of revision depends on another's.
    """
    nearby = filter(None, (records.get((feed, day + offset)) for offset in _OFFSETS))
    sizes = [size for record in nearby if (size := _fullest(record))]
    return median(sizes) if len(sizes) >= _FEWEST_NEARBY else 0


def read_usual_listings(warehouse: Warehouse, feed: Feed, day: date) -> float:
    records = warehouse.store.each(lambda offset: read_record(warehouse, feed, day + offset), _OFFSETS)
    return usual_listings({(feed, record.day): record for record in records}, feed, day)


def choose(record: DayRecord, usual: float) -> str | None:
    """The revision to load: the newest, but a doubted download never displaces a better one. An import always does."""
    chosen = None
    for new in history(record):
        if chosen and new.downloaded and new.listings < chosen.listings:
            # With no nearby days to go by, the service's earlier package for the day is the measure.
            norm = usual or (chosen.listings if chosen.downloaded else 0)
            better = not _is_thin(chosen.listings, norm) or _is_thin(new.listings, chosen.listings)
            if _is_thin(new.listings, norm) and better:
                continue
        chosen = new
    return chosen.key if chosen else None


def doubt(record: DayRecord, usual: float) -> str | None:
    """Why the loaded package may not be the day's final one. An import is a person's choice, and is not doubted."""
    if not _is_thin(record.listings, usual) or not is_download_loaded(record) or is_settled(record):
        return None
    if not record.listings:
        return "The package has no listings." if record.objects else "The package is empty."
    return f"The package has {counted(record.listings, 'listing')}, against about {usual:,.0f} on nearby days."


def doubts(records: Records, since: date = date.min) -> dict[tuple[Feed, date], str]:
    """The doubt of each of these days that has one, oldest first."""
    found, most = {}, {record.feed: _fullest(record) for record in sorted(records.values(), key=_fullest)}
    smaller = (one for one in records.values() if one.day >= since and _is_thin(one.listings, most[one.feed]))
    for record in sorted(smaller, key=lambda record: (record.day, record.feed)):
        if text := doubt(record, usual_listings(records, record.feed, record.day)):
            found[record.feed, record.day] = text
    return found


def remark(record: DayRecord) -> str | None:
    """What became of the day's other revisions, where that would surprise a reader."""
    revisions = history(record) if len(record.parsed) > 1 else []
    if revisions and revisions[-1].key != record.revision:
        return f"A later package with {counted(revisions[-1].listings, 'listing')} is doubted, and is not loaded."
    if is_download_loaded(record) and not all(one.downloaded for one in revisions):
        return "The download replaced an import, which stays in raw/."
    return None


def needs_another_look(record: DayRecord, usual: float, *, recheck: bool) -> bool:
    """Whether to fetch a held day again: it is doubted, or due its last look, or due its second."""
    revisions = history(record)
    # Nothing but `--refetch` overrides a person's import of a day that was already downloaded.
    if not (calendar.in_window(record.day) and revisions and revisions[-1].downloaded):
        return False
    checked_at = _checked_at(record, revisions)
    intact = record.revision not in record.unreadable
    holds_good_download = intact and is_download_loaded(record) and not _is_thin(record.listings, usual)
    last_look = checked_at.date() < calendar.urgent_from(record.day) <= calendar.today()
    if _is_thin(revisions[-1].listings, usual) and not holds_good_download and (last_look or not is_settled(record)):
        return True
    first = next(one.stored_at for one in revisions if one.downloaded)
    soonest, latest = _SECOND_LOOK_DAYS
    return (
        recheck
        and (first.date() - record.day).days <= _FRESH_DAYS
        and (checked_at - first).days < soonest <= (calendar.now() - first).days <= latest
    )


def _fullest(record: DayRecord) -> int:
    return max(one.listings for one in record.parsed.values()) if len(record.parsed) > 1 else record.listings


def _is_thin(listings: int, usual: float) -> bool:
    return not listings or listings * _THIN_FACTOR < usual


def is_settled(record: DayRecord) -> bool:
    """The service has sent the same listings for a few days, so the day was just quiet."""
    revisions = history(record)
    newest = revisions[-1]
    same = list(takewhile(lambda one: one.downloaded and one.digest == newest.digest, reversed(revisions)))
    if not same or any(key > newest.key for key in record.unreadable):
        return False
    return _checked_at(record, revisions) - same[-1].stored_at >= _SETTLES_AFTER


def _checked_at(record: DayRecord, revisions: list[Revision]) -> datetime:
    """A look in the future was stamped by a wrong clock, and does not count."""
    stored_at, checked_at = revisions[-1].stored_at, record.checked_at
    return max(checked_at, stored_at) if checked_at and checked_at <= calendar.now() + TOLERANCE else stored_at
