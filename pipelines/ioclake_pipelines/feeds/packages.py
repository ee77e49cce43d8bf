"""Keeping a day's packages in raw/, each as a revision. Whoever stores one holds `day_lock`."""

import hashlib
import shutil
import zipfile
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from datetime import date, datetime
from pathlib import Path

from msgspec.structs import replace

from ioclake import calendar
from ioclake.catalog.feed_days import SETTLED_DAYS
from ioclake.errors import UsageError
from ioclake.settings import Settings
from ioclake.sources.feeds import Feed
from ioclake.storage.day_records import DayRecord
from ioclake.storage.logs import append
from ioclake.storage.warehouse import RawFile, Warehouse, file_sha256, fingerprint
from ioclake_pipelines.feeds.records import read_record
from ioclake_pipelines.feeds.stix import check_archive
from ioclake_pipelines.service.downloads import DownloadFailed
from ioclake_pipelines.service.feeds import FeedClient, Unpublished
from ioclake_pipelines.service.transport import ServiceUnusable

PACKAGES = "raw/feeds/"
DOWNLOAD, IMPORT = "download", "import"


def day_lock(warehouse: Warehouse, feed: Feed, day: date) -> AbstractContextManager[object]:
    return warehouse.store.lock(f"{feed}-{day}")


def partition(feed: Feed, day: date) -> str:
    return f"feed={feed}/feed_date={day}"


def day_folder(feed: Feed, day: date) -> str:
    return f"{PACKAGES}{partition(feed, day)}/"


def day_of(key: str) -> tuple[Feed, date]:
    """The feed and day of a package's key."""
    feed, day = (part.partition("=")[2] for part in key.split("/")[2:4])
    return feed, date.fromisoformat(day)


def revisions(warehouse: Warehouse, feed: Feed, day: date) -> list[RawFile]:
    """The day's packages, oldest first."""
    return warehouse.raw_files(day_folder(feed, day))


def loaded_package(record: DayRecord) -> RawFile | None:
    return RawFile.named(record.revision) if record.revision else None


def is_download_loaded(record: DayRecord) -> bool:
    package = loaded_package(record)
    return package is not None and package.label == DOWNLOAD


def stored_days(warehouse: Warehouse, feeds: Iterable[Feed] | None = None) -> dict[tuple[Feed, date], list[RawFile]]:
    """The packages of each day that has one: of these feeds, or of all."""
    days: dict[tuple[Feed, date], list[RawFile]] = {}
    for prefix in [PACKAGES] if feeds is None else [f"{PACKAGES}feed={feed}/" for feed in feeds]:
        for file in warehouse.raw_files(prefix):
            days.setdefault(day_of(file.key), []).append(file)
    return days


def usable_download(record: DayRecord, held: list[RawFile]) -> RawFile | None:
    """The newest download not known to be unreadable. One from before a damaged, loaded one is no stand-in for it."""
    after = record.revision if record.revision in record.unreadable else None
    usable = (one for one in reversed(held) if one.label == DOWNLOAD and one.key not in record.unreadable)
    return next((one for one in usable if one.key > (after or "")), None)


def holds_own_package(record: DayRecord) -> bool:
    """Whether a package of this very day is in raw/. A service that ignores the day asked for sends another's."""
    return bool(record.revision) or any(" is the package of " not in why for why in record.unreadable.values())


def address_fingerprint(settings: Settings) -> str:
    return fingerprint(settings.base_url, settings.feed_date_parameter)[:12]


def download_day(warehouse: Warehouse, client: FeedClient, feed: Feed, day: date, address: str = "") -> RawFile:
    """Fetch and keep the service's package for the day. A failure is recorded, then raised."""
    record = read_record(warehouse, feed, day)
    record = replace(
        record, tries=record.tries + 1, tried_at=calendar.now(), tried_with=address, error=None, unpublished=False
    )
    with warehouse.store.scratch.folder() as folder:
        try:
            client.download(feed, day, folder / "package.zip", check_archive)
        except (DownloadFailed, ServiceUnusable) as error:
            warehouse.commit(record.key, replace(record, error=str(error), unpublished=isinstance(error, Unpublished)))
            raise
        return _keep(warehouse, replace(record, checked_at=calendar.now()), DOWNLOAD, folder / "package.zip")


def refuse_future_day(day: date) -> None:
    if day > calendar.today():
        raise UsageError(f"{day} is in the future. Today is {calendar.today()} (UTC).")


def import_day(warehouse: Warehouse, feed: Feed, day: date, path: Path) -> RawFile:
    with warehouse.store.scratch.folder() as folder:
        with path.open("rb") as source, (folder / "package").open("w+b") as copy:
            shutil.copyfileobj(source, copy)
            copy.seek(0)
            suffix = ".zip" if copy.read(2) == b"PK" else ".json"
        package = (folder / "package").rename(folder / f"package{suffix}")
        return _keep(warehouse, read_record(warehouse, feed, day), IMPORT, package)


def note_settled(warehouse: Warehouse, feed: Feed, day: date) -> None:
    append(warehouse, SETTLED_DAYS, [{"feed": feed, "feed_date": day}], f"{feed}{day:%Y%m%d}")


def settled_at(warehouse: Warehouse, feed: Feed, day: date) -> datetime | None:
    notes = [one for one in warehouse.raw_files(SETTLED_DAYS.prefix) if one.label == f"{feed}{day:%Y%m%d}"]
    return notes[-1].stored_at if notes else None


def _keep(warehouse: Warehouse, record: DayRecord, source: str, package: Path) -> RawFile:
    held = revisions(warehouse, record.feed, record.day)
    newest = held[-1] if held and held[-1].label == source else None
    if newest and newest.sha256 == file_sha256(package):
        # The same bytes again are no new revision, but they repair a damaged copy.
        kept = newest
        warehouse.store.put(kept.key, package)
    elif newest and source == DOWNLOAD and newest.key not in record.unreadable and _same(warehouse, newest, package):
        kept = newest
    else:
        kept = warehouse.put_raw(day_folder(record.feed, record.day), source, package)
    unreadable = {key: why for key, why in record.unreadable.items() if key != kept.key}
    warehouse.commit(record.key, replace(record, unreadable=unreadable))
    return kept


def _same(warehouse: Warehouse, held: RawFile, package: Path) -> bool:
    """Whether two ZIPs have the same members. A service that zips on demand stamps each with the time."""
    with warehouse.store.local(held.key) as path:
        if file_sha256(path) != held.sha256:
            return False
        # A member that cannot be opened, such as an encrypted one, makes the package a new one. Parsing says why.
        with suppress(RuntimeError, zipfile.BadZipFile), zipfile.ZipFile(path) as old, zipfile.ZipFile(package) as new:
            # The directories come first: only a package that matches one already read is unpacked.
            return _directory(old) == _directory(new) and _digests(old) == _digests(new)
    return False


def _directory(archive: zipfile.ZipFile) -> list[tuple[str, int, int]]:
    return sorted((entry.filename, entry.file_size, entry.CRC) for entry in archive.infolist())


def _digests(archive: zipfile.ZipFile) -> list[tuple[str, bytes]]:
    digests = []
    for entry in archive.infolist():
        with archive.open(entry) as member:
            digests.append((entry.filename, hashlib.file_digest(member, "sha256").digest()))  # type: ignore[call-overload]
    return sorted(digests)
