"""A package as a file: a ZIP or JSON, compressed or not, and the text of its members."""

import codecs
import json
import re
import zipfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import IO

from ioclake.files.containers import files_in
from ioclake.files.streams import DAMAGE, decompressed
from ioclake.sources.feeds import FEEDS, Feed
from ioclake_pipelines.feeds.stix import limits
from ioclake_pipelines.feeds.stix.limits import PackageError

_BLOCK = 1 << 20
# Python inflates the other methods (bzip2, LZMA) a whole block at a time, with no bound on memory.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ENCRYPTED_OR_PATCHED = 0b1100001
_JSON_NAME = re.compile(r"\.(?:json|jsonl|ndjson|stix2?)\Z", re.IGNORECASE)
_NAMED_FEED = re.compile(rf"({'|'.join(FEEDS)})[_-]\d{{4}}-?\d\d-?\d\d", re.IGNORECASE)
_NAMED_DAY = re.compile(r"(?<![0-9A-Za-z])(20\d\d)([-_]?)(\d\d)\2(\d\d)")


def check_archive(path: Path) -> None:
    """Raise PackageError unless this is an intact ZIP. One that ioclake will not unpack passes, so that it is kept."""
    with _open_zip(path) as archive:
        if _refusal(archive.infolist()):
            return
        for entry in archive.infolist():
            with archive.open(entry) as stream:
                while stream.read(_BLOCK):
                    pass


def members(path: Path, feed: Feed, day: date) -> Generator[tuple[str | None, Iterator[str]], None, None]:
    """Each JSON member's name (None for a bare file), and its text in pieces."""
    with path.open("rb") as stream:
        if stream.read(2) != b"PK":
            stream.seek(0)
            yield None, _text(stream)
            return
    with _open_zip(path) as archive:
        entries = files_in(archive)
        if refusal := _refusal(entries):
            raise PackageError(refusal)
        if not entries:
            raise PackageError("The ZIP has no member but folders and an archiver's metadata.")
        # Alone, a member is read whatever it is. Beside JSON, a read-me or a checksum is passed over.
        entries = [entry for entry in entries if _holds_json(archive, entry)] or entries
        for entry in entries if feed in FEEDS else ():
            _check_name(_name(entry), feed, day)
        for entry in sorted(entries, key=_name):
            with archive.open(entry) as member:
                yield _name(entry), _text(member)


def other_members(path: Path, read: list[str]) -> list[str]:
    """The names of the files in a ZIP that are not among those read."""
    if not zipfile.is_zipfile(path):
        return []
    with _open_zip(path) as archive:
        return sorted(set(map(_name, files_in(archive))).difference(read))


@contextmanager
def _noticing_damage(what: str) -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, UnicodeDecodeError, NotImplementedError) as error:
        if getattr(error, "errno", None):  # a fault of the disk
            raise
        raise PackageError(f"The package is not an intact {what} ({str(error) or 'it ends too soon'}).") from error


@contextmanager
def _open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    with _noticing_damage("ZIP"), zipfile.ZipFile(path) as archive:
        # Seeking to such a member would raise an OSError, which is kept for faults of the disk.
        if not all(0 <= entry.header_offset < path.stat().st_size and entry.filename for entry in archive.infolist()):
            raise zipfile.BadZipFile("its directory is damaged")
        yield archive


def _refusal(entries: list[zipfile.ZipInfo]) -> str | None:
    # zipfile yields no more than the stated size, so a false one cannot get past this.
    if sum(entry.file_size for entry in entries) > limits.MAX_UNPACKED_BYTES:
        return _too_large()
    for entry in entries:
        if entry.flag_bits & _ENCRYPTED_OR_PATCHED:
            return f"The member {_name(entry)!r} is encrypted. Unpack it, and import the JSON file."
        if entry.compress_type not in _METHODS:
            return f"The member {_name(entry)!r} is not compressed with deflate. Unpack it, and import the JSON file."
    return None


def _too_large() -> str:
    return f"The package unpacks to more than the limit of {limits.MAX_UNPACKED_BYTES >> 30} GiB."


def _name(entry: zipfile.ZipInfo) -> str:
    return entry.filename.replace("\\", "/")


def _holds_json(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bool:
    if _JSON_NAME.search(entry.filename):
        return True
    with archive.open(entry) as member:
        head = decompressed(member)[1].read(4096)
    return head.decode(json.detect_encoding(head), "ignore").lstrip().startswith(("{", "["))


def _check_name(name: str, feed: Feed, day: date) -> None:
    """A service that ignores the date it was asked for sends yesterday's package, and only the name shows it."""
    base = name.rpartition("/")[2]
    if (named := _NAMED_FEED.match(base)) and named[1].lower() != feed:
        raise PackageError(f"The member {name!r} belongs to the {named[1].lower()} feed, not the {feed} feed.")
    for year, _, month, day_of_month in _NAMED_DAY.findall(base):
        with suppress(ValueError):
            if (named_day := date(int(year), int(month), int(day_of_month))) != day:
                raise PackageError(f"The member {name!r} is the package of {named_day}, not of {day}.")
            return


def _text(file: IO[bytes]) -> Iterator[str]:
    """A byte that is not of the encoding becomes a lone surrogate, and so costs at most the object that holds it."""
    with _noticing_damage("file"):
        _, stream = decompressed(file)
        block, size = stream.read(_BLOCK), 0
        encoding = json.detect_encoding(block)
        errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
        decoder = codecs.getincrementaldecoder(encoding)(errors)
        try:
            while block:
                if (size := size + len(block)) > limits.MAX_UNPACKED_BYTES:
                    raise PackageError(_too_large())
                yield decoder.decode(block)
                block = stream.read(_BLOCK)
            yield decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            raise PackageError(f"The text starts as {encoding.upper()}, but is cut off or damaged.") from error
