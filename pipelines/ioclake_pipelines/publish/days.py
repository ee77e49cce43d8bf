"""Bringing the days' records and tables into a state that can be published. Each concerns only its own day."""

from collections.abc import Iterable
from datetime import date
from itertools import chain
from pathlib import PurePosixPath

from msgspec.structs import replace

from ioclake.catalog import TABLES
from ioclake.sources.feeds import FEEDS, Feed
from ioclake.storage.compaction import put_joined
from ioclake.storage.day_index import read_days
from ioclake.storage.day_records import DayRecord, day_key
from ioclake.storage.warehouse import Warehouse, version_of
from ioclake_pipelines.feeds.packages import day_lock, partition, stored_days
from ioclake_pipelines.feeds.parse import reparse
from ioclake_pipelines.publish.open_tables import open_key


def mend_day_records(warehouse: Warehouse, found: Iterable[str] = (), *, unrecorded: bool = True) -> list[str]:
    """Remake those that are damaged or missing. Returns a sentence for each.

    `found` is what a check has named. Only that shows a record that decayed, since its size and time stay as they were.
    """
    days = read_days(warehouse)
    records = days.records
    lost = list(filter(None, map(_day_named, sorted({*days.lost, *records.keys() & found}))))
    for feed, day in lost:
        with day_lock(warehouse, feed, day):
            # The last published copy knows the tables, which are all there is of a day whose package is damaged too.
            if warehouse.read_if_sound(key := day_key(feed, day), DayRecord) is None:
                warehouse.commit(key, records.get(key) or DayRecord(feed=feed, day=day))
    # Until there is an index, only raw/ shows that a record is missing.
    stored = stored_days(warehouse) if unrecorded and not days.indexed else ()
    reparse(warehouse, {*lost, *(day for day in stored if day_key(*day) not in records)})
    return [f"{day_key(*day)} was damaged or missing. It has been remade." for day in lost]


def mend_day_tables(warehouse: Warehouse, records: Iterable[DayRecord] | None = None) -> None:
    """Parse again these days, or else those whose tables are damaged."""
    if records is None:
        records = (record for record in warehouse.day_records() if not warehouse.intact(record.files))
    records = list(records)
    reparse(warehouse, [(record.feed, record.day) for record in records])
    for key in (key for record in records for key in chain(*record.files.values())):
        warehouse.store.delete(open_key(key))  # it may be a link to the damaged file


def add_columns(warehouse: Warehouse) -> None:
    """Rewrite the days' files that lack a column. It stays NULL until a new reader has parsed the package."""

    def outdated(record: DayRecord) -> list[str]:
        return [name for name, keys in record.files.items() if {*map(version_of, keys)} - {TABLES[name].version}]

    for feed, day in [(record.feed, record.day) for record in warehouse.day_records() if outdated(record)]:
        with day_lock(warehouse, feed, day):
            record = warehouse.day(feed, day)
            files = {
                name: [put_joined(warehouse, TABLES[name], record.files[name], partition(feed, day))]
                for name in outdated(record)
            }
            warehouse.commit(record.key, replace(record, files=record.files | files))


def _day_named(record_key: str) -> tuple[Feed, date] | None:
    path = PurePosixPath(record_key)
    try:
        return FEEDS[FEEDS.index(path.parent.name)], date.fromisoformat(path.stem)
    except ValueError:
        return None
