"""Commit records: the small JSON files whose replacement makes a set of Parquet files current."""

import hashlib
import re
from collections.abc import Iterable

import msgspec

from ioclake.catalog.indicators import SUMMARY
from ioclake.errors import IoclakeError

Files = dict[str, list[str]]
"""Store keys, by table."""

# A connection that outlives the grace period gets DuckDB's own error, in any client, and that says only the path.
OBJECTS = "objects/reconnect-if-missing/"
"""The tables' files, named by content."""
OPEN_TABLES = "tables/"
"""The current rows under plain names. Format 1 kept its content-named files here."""

_CONTENT_NAME = re.compile(r"/[0-9a-f]{32}(-\w+)?\.parquet$")
_FORMAT_1_KEY = re.compile(rb'"tables/(?=[^"]*/[0-9a-f]{32}\.parquet")')
_CHECKSUM = b'"checksum":"'
_SEAL = len(_CHECKSUM) + 64 + 2

_FORMER_NAMES = {"_histories": SUMMARY.name, "_standings": "_enrichment_state"}


REPAIR = "Run `ioclake verify --repair` or `ioclake rebuild`."


class DamagedFile(IoclakeError):
    """A stored file is not what was written."""

    @property
    def mended(self) -> str:
        return str(self).replace(REPAIR, "It has been remade.")


class TablesRecord(msgspec.Struct, frozen=True, kw_only=True):
    """Whole-warehouse tables that change together."""

    files: Files = {}
    parts: dict[str, Files] = {}
    """What was derived from each input, by the input's fingerprint, so that an unchanged input is not read again."""
    inputs: dict[str, list[str]] = {}
    """The raw files behind each part."""
    version: str = ""
    """Changes when the same inputs give other rows."""
    damaged: list[str] = []
    """Raw files that could not be read. Each is reported once, and tried at every publish."""

    def __post_init__(self) -> None:
        for files in (self.files, *self.parts.values()):
            for former in _FORMER_NAMES.keys() & files.keys():
                files[_FORMER_NAMES[former]] = files.pop(former)


class Cache(msgspec.Struct, frozen=True, kw_only=True):
    """Files that only make reading quicker. Each holds just what others do, so readers can do without any."""

    views: dict[str, str] = {}
    """The rows of a materialized view, by the fingerprint of all that decides them."""
    packs: dict[str, list[str]] = {}
    """For a file that joins small ones of a table, their keys."""

    def packed(self, keys: Iterable[str]) -> list[str]:
        """Fewer files with the same rows."""
        left, packs = dict.fromkeys(keys), []
        for pack, members in self.packs.items():
            if all(member in left for member in members):
                packs.append(pack)
                for member in members:
                    del left[member]
        return [*packs, *left]


CACHE = "commits/cache.json"
INDICATORS = "commits/indicators.json"
REPORTS = "commits/reports.json"
DAY_INDEX = "commits/days.json"
"""A copy of each day's record, so that settled days need not be read one by one."""


def is_content_named(key: str) -> bool:
    return _CONTENT_NAME.search(key) is not None


def relocated(record: bytes) -> bytes:
    """The record with format 1's keys as they are after the upgrade, which therefore need not rewrite any."""
    return _FORMAT_1_KEY.sub(f'"{OBJECTS}'.encode(), record)


def sealed(record: bytes) -> bytes:
    """A JSON object with its own checksum as the last member. Other JSON stays as it is."""
    if not record.startswith(b'{"'):
        return record
    return b'%s,%s%s"}' % (record[:-1], _CHECKSUM, hashlib.sha256(record).hexdigest().encode())


def unsealed(data: bytes) -> bytes:
    """The record without its checksum. Those of format 1 have none. Raises ValueError if it differs."""
    seal = data[-_SEAL:]
    # Either half of a seal shows that there was one, so no single fault hides it.
    if not (seal.startswith(_CHECKSUM) or re.search(rb'[0-9a-f]{64}"}$', seal)):
        return data
    record = data[: -_SEAL - 1] + b"}"
    if sealed(record) != data:
        raise ValueError("its checksum differs")
    return record
