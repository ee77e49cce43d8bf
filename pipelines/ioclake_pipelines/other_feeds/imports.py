"""Importing a file into a feed of its own."""

import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from ioclake import calendar
from ioclake.catalog.feeds import LISTINGS
from ioclake.errors import UsageError
from ioclake.files.paths import named_files
from ioclake.settings import Settings
from ioclake.sources.feeds import FEEDS
from ioclake.storage.scratch import Scratch
from ioclake.storage.warehouse import DamagedFile, RawFile, Warehouse, fingerprint
from ioclake.text import valid_text
from ioclake_pipelines.feeds.other.days import add_package, finish_days
from ioclake_pipelines.feeds.other.packages import CONTENT, About, Form, about_of, pack, packages_of
from ioclake_pipelines.feeds.other.reading import Into, form_of, read_content
from ioclake_pipelines.feeds.packages import IMPORT, day_of, refuse_future_day
from ioclake_pipelines.feeds.property_names import recorded_names
from ioclake_pipelines.feeds.stix import PackageError, Reading
from ioclake_pipelines.feeds.stix.archive import other_members
from ioclake_pipelines.other_feeds.declaring import Declared, check_name, declare, feed_lock


class Offered(NamedTuple):
    """A file that has been read, and of which nothing is stored yet."""

    feed: str
    day: date
    about: About
    content: Path
    reading: Reading

    def rows(self, columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        if path := self.reading.files.get(LISTINGS.name):
            with pq.ParquetFile(path) as file:
                for batch in file.iter_batches(8192, columns=columns):
                    yield from zip(*(batch[name].to_pylist() for name in columns), strict=True)


class Kept(NamedTuple):
    feed: Declared
    id: str
    new: bool
    """The day did not have this file yet."""
    others: bool
    """The feed has other packages."""


class Import(NamedTuple):
    id: str
    day: date
    file: str
    package: RawFile


@contextmanager
def offered(
    settings: Settings,
    path: Path,
    feed: str,
    day: date | None = None,
    columns: Sequence[str] = (),
    encoding: str | None = None,
) -> Iterator[Offered]:
    """Read a file or a folder, with no need of a warehouse. Raises UsageError if it is refused."""
    if feed not in FEEDS:
        check_name(feed)
    day = day or calendar.today()
    refuse_future_day(day)
    scratch = Scratch()
    scratch.sweep()
    with scratch.folder() as folder:
        # A copy is read, so that what is stored is what was read, even from a pipe or a file that is being written.
        content = _copy(path, folder / CONTENT)
        about = About(
            valid_text(path.resolve().name), Form.STIX if feed in FEEDS else form_of(content), list(columns), encoding
        )
        if about.form == Form.STIX and (columns or encoding):
            raise UsageError(f"{about.name} is STIX, which takes no --column or --encoding.")
        try:
            reading = read_content(content, about, Into(feed, day, folder / "tables", settings.properties))
        except PackageError as error:
            raise UsageError(f"{about.name} cannot be imported. {error}") from error
        if about.form == Form.STIX and (others := other_members(content, reading.members)):
            reading.warnings.append(f"Read only the STIX. Import any other file by itself: {', '.join(others[:10])}.")
        # STIX with no indicator may still revoke or mark what an earlier file listed.
        if not reading.listings and not reading.objects:
            raise UsageError(" ".join([f"{about.name} holds no indicator, so it is not imported.", *reading.warnings]))
        yield Offered(feed, day, about, content, reading)


def _copy(path: Path, target: Path) -> Path:
    if not path.is_dir():
        with path.open("rb") as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy, 1 << 20)
        return target
    with zipfile.ZipFile(target, "w") as archive:
        for file in map(Path, named_files([str(path.absolute())])):
            name = valid_text(str(file.relative_to(path.absolute())))
            with file.open("rb") as source, archive.open(name, "w", force_zip64=True) as member:
                shutil.copyfileobj(source, member, 1 << 20)
    return target


def keep(warehouse: Warehouse, settings: Settings, file: Offered, **terms: Any) -> Kept:
    """Declare the feed and load the file, for the caller to publish."""
    # The warehouse's names for properties count, and they may not be those that the file was read with.
    mapped = file.about.form == Form.STIX and (settings.properties or recorded_names(warehouse))
    with warehouse.store.scratch.folder() as folder, feed_lock(warehouse, file.feed):
        # The store takes files from its own scratch folder, which may be on another disk.
        package = pack(file.about, {CONTENT: file.content}, folder / "package.zip")
        tables = {name: shutil.copyfile(path, folder / name) for name, path in file.reading.files.items()}
        reading = None if mapped else replace(file.reading, files=tables)
        feed = declare(warehouse, settings, file.feed, **terms)
        held = packages_of(warehouse, file.feed)
        kept = add_package(warehouse, file.feed, file.day, IMPORT, package, reading)
        finish_days(warehouse, file.feed)
    return Kept(feed, _id(kept), new=kept not in held, others=any(one != kept for one in held))


def import_file(
    warehouse: Warehouse, settings: Settings, path: Path, feed: str, day: date | None = None, **terms: Any
) -> Kept:
    with offered(settings, path, feed, day) as file:
        return keep(warehouse, settings, file, **terms)


def imports_of(warehouse: Warehouse, feed: str) -> list[Import]:
    return [
        Import(_id(one), day_of(one.key)[1], _file_name(warehouse, feed, one), one)
        for one in packages_of(warehouse, feed)
        if one.label == IMPORT
    ]


def _id(package: RawFile) -> str:
    return fingerprint(package.key)[:8]


def _file_name(warehouse: Warehouse, feed: str, package: RawFile) -> str:
    """A package of the service's feeds is stored bare, and a damaged one must still be there to undo."""
    try:
        return "" if feed in FEEDS else about_of(warehouse, package).name
    except DamagedFile:
        return ""
