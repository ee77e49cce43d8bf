"""Parsing a day's stored packages, and committing the tables of the one that is to be loaded."""

from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from ioclake.catalog.feeds import LISTINGS
from ioclake.sources.feeds import FEEDS, Feed
from ioclake.storage.day_records import DayRecord, Parsed
from ioclake.storage.warehouse import DamagedFile, RawFile, Warehouse, file_sha256, missing
from ioclake_pipelines.feeds import doubts
from ioclake_pipelines.feeds.other.days import parse_packages
from ioclake_pipelines.feeds.packages import (
    DOWNLOAD,
    day_lock,
    day_of,
    partition,
    revisions,
    settled_at,
    usable_download,
)
from ioclake_pipelines.feeds.property_names import recorded_names
from ioclake_pipelines.feeds.records import read_record
from ioclake_pipelines.feeds.stix import READER_VERSION, PackageError, Reading, read_package


def is_parsed(record: DayRecord, held: Iterable[RawFile]) -> bool:
    """Whether this version of the reader has been through all of these packages."""
    return record.reader_version == READER_VERSION and all(
        one.key in record.parsed or one.key in record.unreadable for one in held
    )


def parse_day(warehouse: Warehouse, feed: Feed, day: date, *, force: bool = False) -> DayRecord:
    """Load the revision that `doubts.choose` picks, unless it is loaded. `force` trusts nothing derived before.

    The caller holds `day_lock`.
    """
    if feed not in FEEDS:
        return parse_packages(warehouse, feed, day, force=force)
    before = read_record(warehouse, feed, day)
    held = revisions(warehouse, feed, day)
    if not held and not before.revision:
        return before
    names = recorded_names(warehouse)
    trusted = not force and (before.reader_version, before.property_names) == (READER_VERSION, names)
    with warehouse.store.scratch.folder() as folder:
        readings = _Readings(warehouse, replace(before, property_names=names), held, folder, trusted=trusted)
        usual = doubts.read_usual_listings(warehouse, feed, day) if len(readings.parsed) > 1 else 0
        record = None
        while record is None:  # again, if the chosen one turns out to be damaged
            record = readings.load(doubts.choose(replace(before, revision=None, parsed=readings.parsed), usual))
    record = replace(record, reader_version=READER_VERSION, parsed=readings.parsed, unreadable=readings.unreadable)
    record = replace(record, downloaded=bool(usable_download(record, held)))
    if not before.tries and not before.revision and record.downloaded:  # the record is being rebuilt from raw/
        record = replace(record, checked_at=settled_at(warehouse, feed, day))
    if record != before:
        warehouse.commit(record.key, record)
    return record


def reparse(
    warehouse: Warehouse,
    days: Iterable[tuple[Feed, date]],
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[DayRecord]:
    """Parse these days again. A day whose package is damaged keeps its tables, and is downloaded again."""
    records: dict[tuple[Feed, date], DayRecord] = {}
    days = sorted(days)
    for key in days:
        with day_lock(warehouse, *key):
            records[key] = parse_day(warehouse, *key, force=True)
        on_progress(len(records), len(days))
    # The choice among revisions depends on the nearby days, which are all known only now.
    for key in days:
        if len(records[key].parsed) > 1:
            with day_lock(warehouse, *key):
                records[key] = parse_day(warehouse, *key)
    return list(records.values())


def superseded(warehouse: Warehouse, key: str) -> bool:
    """Whether a later, good package is loaded, so that damage to this one costs nothing."""
    record = read_record(warehouse, *day_of(key))
    if record.feed not in FEEDS:  # their packages add up, so none replaces another
        return False
    return bool(record.revision and record.revision > key and record.revision not in record.unreadable)


class _Readings:
    """What each of a day's revisions yields. Their tables wait in a scratch folder, and only one set is stored."""

    def __init__(self, warehouse: Warehouse, before: DayRecord, held: list[RawFile], folder: Path, *, trusted: bool):
        self._warehouse, self._before, self._folder = warehouse, before, folder
        self._held = {one.key: one for one in held}
        self._readings: dict[str, Reading] = {}
        known = before.parsed
        self.parsed = {key: one for key, one in known.items() if trusted and key in self._held}
        self.unreadable = dict(before.unreadable) if trusted else {}
        for key in self._held:
            if key not in self.parsed and key not in self.unreadable:
                self._read(key)
        loaded = before.revision
        if loaded in known and loaded not in self.parsed and warehouse.intact(before.files):
            # The package is damaged or gone, so its tables are the only copy.
            self.parsed[loaded] = known[loaded]
            self.unreadable.setdefault(loaded, str(missing(loaded)))

    def load(self, key: str | None) -> DayRecord | None:
        """The day's record with this revision's tables stored, or None if it can no longer be read."""
        before = self._before
        if key is None:
            return replace(before, revision=None, files={}, objects=0, listings=0, rejects=0, warnings=[])
        if key == before.revision and key not in self._readings:
            return before
        if not (reading := self._readings.get(key) or self._read(key)):
            return None
        where = partition(before.feed, before.day)
        return replace(
            before,
            revision=key,
            files={table: [self._warehouse.put_table(table, path, where)] for table, path in reading.files.items()},
            objects=reading.objects,
            listings=reading.listings,
            rejects=reading.rejects,
            warnings=reading.warnings,
        )

    def _read(self, key: str) -> Reading | None:
        try:
            with self._warehouse.store.local(key) as package:
                self._held[key].verify(file_sha256(package))
                out = self._folder / str(len(self._readings))
                day, downloaded = self._before, self._held[key].label == DOWNLOAD
                reading = read_package(package, day.feed, day.day, out, downloaded=downloaded, names=day.property_names)
        except (PackageError, DamagedFile) as error:
            self.parsed.pop(key, None)
            self.unreadable[key] = str(error)
            return None
        listings = reading.files.get(LISTINGS.name)
        self.parsed[key] = Parsed(reading.listings, file_sha256(listings)[:12] if listings else "")
        self._readings[key] = reading
        return reading
