"""The days' commit records, read so that a damaged one stops no download. Publishing repairs it."""

from datetime import date

from ioclake.sources.feeds import FEEDS, Feed
from ioclake.storage.day_records import DayRecord, day_key
from ioclake.storage.warehouse import DamagedFile, Warehouse

Records = dict[tuple[Feed, date], DayRecord]


def read_record(warehouse: Warehouse, feed: Feed, day: date) -> DayRecord:
    """A damaged record reads as it was last published."""
    try:
        return warehouse.day(feed, day)
    except DamagedFile:
        return warehouse.days().records.get(day_key(feed, day)) or DayRecord(feed=feed, day=day)


def read_records(warehouse: Warehouse, since: date = date.min, feeds: tuple[Feed, ...] = FEEDS) -> Records:
    """Those of the days that have been tried."""
    return {(record.feed, record.day): record for record in warehouse.day_records(since) if record.feed in feeds}
