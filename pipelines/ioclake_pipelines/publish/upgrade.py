"""Deriving again, from raw/, what an earlier ioclake derived otherwise. Each step is safe to kill and to repeat."""

from collections.abc import Callable

import pyarrow.parquet as pq
from msgspec.structs import replace

from ioclake.catalog import TABLES
from ioclake.catalog.feeds import READER_VERSION, REJECTS, STIX_OBJECTS
from ioclake.settings import Settings
from ioclake.sources.feeds import FEEDS
from ioclake.storage.day_records import DayRecord, day_key
from ioclake.storage.joining import put_joined
from ioclake.storage.manifest import MANIFEST, MANIFEST_COPY, Manifest
from ioclake.storage.warehouse import FORMAT, Warehouse
from ioclake.text import counted
from ioclake_pipelines.feeds.packages import day_lock, is_download_loaded, partition, stored_days
from ioclake_pipelines.feeds.parse import reparse
from ioclake_pipelines.feeds.stix import read_package
from ioclake_pipelines.publish import migration
from ioclake_pipelines.publish.days import repair_day_records
from ioclake_pipelines.publish.indicators import publish_catalog


def upgrade(warehouse: Warehouse, settings: Settings, say: Callable[[str], object]) -> None:
    def show_progress(done: int, total: int) -> None:
        if done * 10 // total > (done - 1) * 10 // total and total >= 10:
            say(f"Parsed {done:,} of {counted(total, 'stored package')} again.")

    if warehouse.marker.format == FORMAT and warehouse.read_if_intact(MANIFEST, Manifest) is None:
        say(f"{MANIFEST} was damaged or missing. Repairing it from raw/.")
        # With no recipes, nobody takes it for whole until all has been derived.
        copy = warehouse.read_if_intact(MANIFEST_COPY, Manifest) or Manifest()
        warehouse.commit(MANIFEST, replace(copy, recipes={}))
    else:
        say(f"Upgrading the warehouse at {warehouse.store.location}, once and offline. This is safe to interrupt.")
    migration.migrate(warehouse)
    damage = repair_day_records(warehouse)
    records = warehouse.days().records
    unrecorded = {day for day in stored_days(warehouse) if day_key(*day) not in records}
    outdated = {(one.feed, one.day) for one in records.values() if _is_outdated(warehouse, one)}
    for record in reparse(warehouse, unrecorded | outdated, show_progress):
        if lost := [key for key in record.unreadable if key in record.parsed]:
            _carry_over(warehouse, record)
            damage += [record.unreadable[key] for key in lost]
    for sentence in damage + publish_catalog(warehouse, settings, upgrading=True):
        say(f"Warning: {sentence}")
    say("The warehouse is up to date.")


def _is_outdated(warehouse: Warehouse, record: DayRecord) -> bool:
    if record.unreadable or not record.revision:
        return bool(record.unreadable)
    if record.reader_version != READER_VERSION or not warehouse.intact(record.files):
        return True
    for table, keys in record.files.items():
        with warehouse.store.local(keys[0]) as path:
            if table not in TABLES or pq.read_schema(path).names != list(TABLES[table].comments):
                return True
    return False


def _carry_over(warehouse: Warehouse, record: DayRecord) -> None:
    """The package is damaged or gone, so the day's tables are the only copy. They get today's columns.

    `stix_objects` has the package's objects, markings and all, so today's reader can read them from there.
    """
    where = partition(record.feed, record.day)
    with day_lock(warehouse, record.feed, record.day), warehouse.store.scratch.folder() as folder:
        record = warehouse.day(record.feed, record.day)
        files = {name: [put_joined(warehouse, TABLES[name], keys, where)] for name, keys in record.files.items()}
        if STIX_OBJECTS.name in files and record.feed in FEEDS:
            with (
                warehouse.checked(files[STIX_OBJECTS.name][0]) as path,
                pq.ParquetFile(path) as table,
                (folder / "objects").open("w", encoding="utf-8") as lines,
            ):
                for batch in table.iter_batches(batch_size=1024, columns=["object"]):
                    lines.writelines(f"{text}\n" for text in batch["object"].to_pylist())
            objects, out = folder / "objects", folder / "tables"
            downloaded, names = is_download_loaded(record), record.property_names
            reading = read_package(objects, record.feed, record.day, out, downloaded=downloaded, names=names)
            for name in reading.files.keys() - {REJECTS.name, STIX_OBJECTS.name}:
                files[name] = [warehouse.put_table(name, reading.files[name], where)]
            record = replace(record, listings=reading.listings)
        warehouse.commit(record.key, replace(record, files=files))
