"""The days that an earlier reader parsed."""

import pyarrow.parquet as pq
from msgspec.structs import replace

from ioclake.catalog.feeds import LISTINGS, READER_VERSION, STIX_OBJECTS
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.feeds.packages import day_lock, partition
from ioclake_pipelines.feeds.parse import parse_day
from ioclake_pipelines.feeds.stix import read_package


def parse_outdated_days(warehouse: Warehouse) -> None:
    """Parse their stored packages again. Each day is committed by itself, so an interrupted pass is not repeated."""
    for held in warehouse.day_records():
        if held.unreadable or (held.revision and held.reader_version != READER_VERSION):
            with day_lock(warehouse, held.feed, held.day):
                record = parse_day(warehouse, held.feed, held.day)
                if record.revision in record.unreadable and warehouse.intact(record.files):
                    _list_stored_objects(warehouse, record)


def _list_stored_objects(warehouse: Warehouse, record: DayRecord) -> None:
    """The package is damaged or gone, but `stix_objects` has its objects, markings and all."""
    for key in record.files.get(STIX_OBJECTS.name, ()):
        with warehouse.store.scratch.folder() as folder, warehouse.store.local(key) as path:
            with pq.ParquetFile(path) as table, (folder / "objects").open("w", encoding="utf-8") as lines:
                for batch in table.iter_batches(batch_size=1024, columns=["object"]):
                    lines.writelines(f"{text}\n" for text in batch["object"].to_pylist())
            reading = read_package(folder / "objects", record.feed, record.day, folder / "tables")
            if listings := reading.files.get(LISTINGS.name):
                stored = warehouse.put_table(LISTINGS.name, listings, partition(record.feed, record.day))
                files = record.files | {LISTINGS.name: [stored]}
                warehouse.commit(record.key, replace(record, files=files, listings=reading.listings))
