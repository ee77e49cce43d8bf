"""A package of another feed is one ZIP, so that what came and how to read it are stored together or not at all."""

import shutil
import zipfile
from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from pathlib import Path

import msgspec

from ioclake.storage.warehouse import RawFile, Warehouse, file_sha256
from ioclake_pipelines.feeds.packages import PACKAGES

CONTENT, OBJECTS, _ABOUT = "content", "objects", "about.json"


class Form(StrEnum):
    STIX = "stix"
    LIST = "list"
    """Whatever the list reader takes."""
    CHANGES = "changes"
    """The listings that joined or left a polled list, as Parquet. A list in STIX also brings its new objects."""


class About(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    """The file's name, or the feed's address."""
    form: Form
    columns: list[str] = []
    encoding: str | None = None
    prose: bool = True
    """Values may be taken from running text. Not from a server's reply, which may be an error page."""
    context: bool = False
    """It has no indicator, but its collection has sent some, so its observables are only their context."""
    rejects: list[tuple[str | None, str, str]] = []
    """What a polled list held for the first time and could not be read: any STIX id, the reason and the text."""
    cursor: datetime | None = None
    has_indicators: bool = False
    seen: dict[str, datetime | None] = {}
    """The digests of the objects that a request from just before the cursor may bring again."""


def packages_of(warehouse: Warehouse, feed: str) -> list[RawFile]:
    """By day, oldest first."""
    return warehouse.raw_files(f"{PACKAGES}feed={feed}/")


def pack(about: About, members: Mapping[str, Path], target: Path) -> Path:
    """The same files always give the same bytes, by which a repeated import is known."""
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(_ABOUT, "w") as member:
            member.write(msgspec.json.encode(about))
        for name, path in members.items():
            with path.open("rb") as source, archive.open(name, "w", force_zip64=True) as member:
                shutil.copyfileobj(source, member, 1 << 20)
    return target


def unpack(package: Path, folder: Path) -> About:
    with zipfile.ZipFile(package) as archive:
        archive.extractall(folder, {CONTENT, OBJECTS}.intersection(archive.namelist()))
        return msgspec.json.decode(archive.read(_ABOUT), type=About)


def about_of(warehouse: Warehouse, package: RawFile) -> About:
    with warehouse.store.local(package.key) as path:
        package.verify(file_sha256(path))
        with zipfile.ZipFile(path) as archive:
            return msgspec.json.decode(archive.read(_ABOUT), type=About)
