"""A day of another feed is all of its packages together, where one of the service's is a single revision."""

from datetime import date
from pathlib import Path

from msgspec.structs import replace

from ioclake.errors import IoclakeError
from ioclake.sources.feeds import FEEDS
from ioclake.storage.day_records import DayRecord, Parsed
from ioclake.storage.warehouse import RawFile, Warehouse, file_sha256, missing
from ioclake_pipelines.feeds.other.reading import Into, read_stored
from ioclake_pipelines.feeds.packages import day_folder, day_lock, partition, revisions, stored_days
from ioclake_pipelines.feeds.property_names import recorded_names
from ioclake_pipelines.feeds.records import read_record
from ioclake_pipelines.feeds.stix import READER_VERSION, Reading


def add_package(
    warehouse: Warehouse, feed: str, day: date, way: str, package: Path, reading: Reading | None = None
) -> RawFile:
    """Keep the package, unless the day has it, and load it. `reading` spares reading it a second time."""
    with day_lock(warehouse, feed, day):
        sha256 = file_sha256(package)
        kept = next((one for one in revisions(warehouse, feed, day) if one.sha256 == sha256), None)
        if kept:
            warehouse.store.put(kept.key, package)  # which repairs a damaged copy
        else:
            kept = warehouse.put_raw(day_folder(feed, day), way, package)
        parse_packages(warehouse, feed, day, readings={kept.key: reading} if reading else {})
    return kept


def unfinished_days(warehouse: Warehouse, only: str | None = None) -> list[tuple[str, date]]:
    """Those with a package that an interrupted command stored, but did not load."""
    stored = {
        key: held for key, held in stored_days(warehouse, [only] if only else None).items() if key[0] not in FEEDS
    }
    records = warehouse.day_records() if stored else []
    read = {key for record in records for key in (*record.parsed, *record.unreadable)}
    return [key for key, held in stored.items() if any(one.key not in read for one in held)]


def unpublished_days(warehouse: Warehouse) -> list[DayRecord]:
    """The days that readers do not see as they are stored."""
    shown = warehouse.manifest_if_intact().days
    days = {(one.feed, one.day) for one in warehouse.day_records() if one.key not in shown or shown[one.key][1] != one}
    days.update(unfinished_days(warehouse))
    return [DayRecord(feed=feed, day=day) for feed, day in sorted(days) if feed not in FEEDS]


def finish_days(warehouse: Warehouse, only: str | None = None) -> None:
    for feed, day in unfinished_days(warehouse, only):
        with day_lock(warehouse, feed, day):
            parse_packages(warehouse, feed, day)


def parse_packages(
    warehouse: Warehouse, feed: str, day: date, *, force: bool = False, readings: dict[str, Reading] | None = None
) -> DayRecord:
    """Add the tables of each package that is not loaded yet. The caller holds `day_lock`."""
    before, held = read_record(warehouse, feed, day), revisions(warehouse, feed, day)
    record, names = before, recorded_names(warehouse)
    if force or (before.reader_version, before.property_names) != (READER_VERSION, names) or before.unreadable:
        lost = _lost(warehouse, before, held)
        # Tables that are the only copy of a package stay as they are.
        keep = lost and warehouse.intact(before.files)
        record = replace(before, unreadable=lost) if keep else DayRecord(feed=feed, day=day, unreadable=lost)
    record = replace(record, reader_version=READER_VERSION, property_names=names)
    for package in held:
        if package.key not in record.parsed and package.key not in record.unreadable:
            record = _with(warehouse, record, package, (readings or {}).get(package.key))
    record = replace(record, revision=max(record.parsed, default=None))
    if record != before and (held or before.revision):
        warehouse.commit(record.key, record)
    return record


def _lost(warehouse: Warehouse, record: DayRecord, held: list[RawFile]) -> dict[str, str]:
    lost = {key: str(missing(key)) for key in record.parsed.keys() - {one.key for one in held}}
    for package in held:
        try:
            warehouse.check_raw(package)
        except IoclakeError as error:
            lost[package.key] = str(error)
    return lost


def _with(warehouse: Warehouse, record: DayRecord, package: RawFile, reading: Reading | None) -> DayRecord:
    with warehouse.store.scratch.folder() as folder:
        try:
            if reading is None:
                with warehouse.store.local(package.key) as path:
                    package.verify(file_sha256(path))
                    reading = read_stored(path, Into(record.feed, record.day, folder, record.property_names))
        except IoclakeError as error:
            return replace(record, unreadable=record.unreadable | {package.key: str(error)})
        files = dict(record.files)
        for table, path in reading.files.items():
            key = warehouse.put_table(table, path, partition(record.feed, record.day))
            files[table] = list(dict.fromkeys([*files.get(table, []), key]))
    return replace(
        record,
        files=files,
        objects=record.objects + reading.objects,
        listings=record.listings + reading.listings,
        rejects=record.rejects + reading.rejects,
        parsed=record.parsed | {package.key: Parsed(reading.listings, package.sha256[:12])},
    )
