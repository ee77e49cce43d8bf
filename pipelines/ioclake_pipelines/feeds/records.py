"""The days' commit records, read so that a damaged one concerns only its own day."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date

from msgspec.structs import replace

from ioclake.sources.feeds import FEEDS, Feed
from ioclake.storage.day_records import DAYS, DayRecord
from ioclake.storage.warehouse import DamagedFile, Warehouse

Records = dict[tuple[Feed, date], DayRecord]


def read_record(warehouse: Warehouse, feed: Feed, day: date) -> DayRecord:
    """A damaged record reads as a blank one that names the damage. Parsing the day remakes it."""
    try:
        return warehouse.day(feed, day)
    except DamagedFile:
        return DayRecord(feed=feed, day=day, damage="Its record is damaged. `ioclake run` remakes it from raw/.")


def read_records(
    warehouse: Warehouse, first: date = date.min, last: date = date.max, feeds: tuple[Feed, ...] = FEEDS
) -> Records:
    """Those of the days that have been tried."""
    days = [
        (feed, day)
        for feed in feeds
        for entry in warehouse.store.list(f"{DAYS}{feed}/")
        if (day := _day_named(entry.key)) and first <= day <= last
    ]
    with ThreadPoolExecutor(8) as pool:
        each = map if warehouse.store.folder else pool.map
        return dict(zip(days, each(lambda one: read_record(warehouse, *one), days), strict=True))


def save_record(warehouse: Warehouse, record: DayRecord) -> DayRecord:
    record = replace(record, damage=None)
    warehouse.commit(record.key, record)
    return record


def _day_named(key: str) -> date | None:
    try:
        return date.fromisoformat(key.rpartition("/")[2].removesuffix(".json"))
    except ValueError:
        return None
