"""One feed's day: keeping its packages in raw/, and parsing the newest that can be read.

The caller holds `day_lock`.
"""

import shutil
from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from ioclake import calendar
from ioclake.sources.feeds import FEEDS, Feed
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import DamagedFile, RawFile, Warehouse, file_sha256, missing
from ioclake_pipelines.feeds.stix import READER_VERSION, PackageError, read_package
from ioclake_pipelines.service.feeds import DownloadFailed, FeedClient, Unpublished
from ioclake_pipelines.service.transport import ServiceUnusable

PACKAGES = "raw/feeds/"
DOWNLOAD, IMPORT = "download", "import"


def day_lock(warehouse: Warehouse, feed: Feed, day: date) -> AbstractContextManager[object]:
    return warehouse.store.lock(f"{feed}-{day}")


def revisions(warehouse: Warehouse, feed: Feed, day: date) -> list[RawFile]:
    """The day's packages, oldest first."""
    return warehouse.raw_files(f"{PACKAGES}{_partition(feed, day)}/")


def stored_days(warehouse: Warehouse) -> dict[tuple[Feed, date], RawFile]:
    """The newest package of each day that has one."""
    return {
        (feed, date.fromisoformat(file.key.split("/")[3].removeprefix("feed_date="))): file
        for feed in FEEDS
        for file in warehouse.raw_files(f"{PACKAGES}feed={feed}/")
    }


def download_day(warehouse: Warehouse, client: FeedClient, feed: Feed, day: date, *, again: bool = False) -> RawFile:
    """The service's package for the day, fetched unless a usable one is held. A failure is recorded, then raised."""
    record = warehouse.day(feed, day)
    held = [
        one for one in revisions(warehouse, feed, day) if one.label == DOWNLOAD and one.key not in record.unreadable
    ]
    if held and not again:
        return held[-1]
    record = replace(record, tries=record.tries + 1, tried_at=calendar.now(), error=None, unpublished=False)
    with warehouse.store.scratch.folder() as folder:
        try:
            client.download(feed, day, folder / "package.zip")
        except (DownloadFailed, ServiceUnusable) as error:
            warehouse.commit(record.key, replace(record, error=str(error), unpublished=isinstance(error, Unpublished)))
            raise
        return _keep(warehouse, record, DOWNLOAD, folder / "package.zip")


def import_day(warehouse: Warehouse, feed: Feed, day: date, path: Path) -> RawFile:
    with warehouse.store.scratch.folder() as folder:
        with path.open("rb") as source, (folder / "package").open("w+b") as copy:
            shutil.copyfileobj(source, copy)
            copy.seek(0)
            suffix = ".zip" if copy.read(2) == b"PK" else ".json"
        package = (folder / "package").rename(folder / f"package{suffix}")
        return _keep(warehouse, warehouse.day(feed, day), IMPORT, package)


def parse_day(warehouse: Warehouse, feed: Feed, day: date, *, force: bool = False) -> DayRecord:
    """Load the newest revision that parses, unless it is loaded. `force` trusts nothing that was derived before."""
    before = warehouse.day(feed, day)
    trusted = not force and before.reader_version == READER_VERSION
    unreadable = dict(before.unreadable) if trusted else {}
    loaded: DayRecord | None = None
    downloaded = False
    for revision in reversed(revisions(warehouse, feed, day)):
        # Below an imported package, it remains to learn whether the service's own is held.
        if revision.key in unreadable or (loaded and (downloaded or revision.label != DOWNLOAD)):
            continue
        if trusted and (before.downloaded if loaded else revision.key == before.revision):
            parsed = before
        else:
            try:
                parsed = _parse(warehouse, before, revision)
            except (PackageError, DamagedFile) as error:
                unreadable[revision.key] = str(error)
                continue
        loaded = loaded or parsed
        downloaded = revision.label == DOWNLOAD
    if before.revision and (not loaded or (loaded.revision or "") < before.revision) and warehouse.intact(before.files):
        # The package is damaged or gone, so its tables are the only copy.
        loaded = before
        unreadable.setdefault(before.revision, str(missing(before.revision)))
    loaded = loaded or replace(before, revision=None, files={}, objects=0, listings=0, rejects=0, warnings=[])
    if not loaded.revision and not unreadable and not before.revision:
        return before
    record = replace(loaded, reader_version=READER_VERSION, unreadable=unreadable, downloaded=downloaded)
    if record != before:
        warehouse.commit(record.key, record)
    return record


def _parse(warehouse: Warehouse, record: DayRecord, revision: RawFile) -> DayRecord:
    with warehouse.store.local(revision.key) as package, warehouse.store.scratch.folder() as folder:
        revision.verify(file_sha256(package))
        reading = read_package(package, record.feed, record.day, folder)
        partition = _partition(record.feed, record.day)
        return replace(
            record,
            revision=revision.key,
            files={table: [warehouse.put_table(table, path, partition)] for table, path in reading.files.items()},
            objects=reading.objects,
            listings=reading.listings,
            rejects=reading.rejects,
            warnings=reading.warnings,
        )


def _keep(warehouse: Warehouse, record: DayRecord, source: str, package: Path) -> RawFile:
    held = revisions(warehouse, record.feed, record.day)
    if held and (held[-1].label, held[-1].sha256) == (source, file_sha256(package)):
        # The same bytes again are no new revision, but they mend a damaged copy.
        kept = held[-1]
        warehouse.store.put(kept.key, package)
    else:
        kept = warehouse.put_raw(f"{PACKAGES}{_partition(record.feed, record.day)}/", source, package)
    unreadable = {key: why for key, why in record.unreadable.items() if key != kept.key}
    warehouse.commit(record.key, replace(record, unreadable=unreadable))
    return kept


def _partition(feed: Feed, day: date) -> str:
    return f"feed={feed}/feed_date={day}"
