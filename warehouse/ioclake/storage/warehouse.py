"""A warehouse: its format marker, its write-once raw files, and its content-named tables."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from itertools import chain
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from ioclake import calendar
from ioclake.catalog import TABLES
from ioclake.catalog.declaration import View
from ioclake.errors import IoclakeError, UsageError
from ioclake.sources.feeds import Feed
from ioclake.storage import Store, open_store
from ioclake.storage.commits import CACHE, INDICATORS, PUBLISHED, Cache, Files, TablesRecord
from ioclake.storage.day_records import DayRecord, day_key
from ioclake.storage.engine import Connection, literal
from ioclake.storage.table import Log, Table

FORMAT = 1
# Inside raw/, so that a backup of raw/ alone is a warehouse.
MARKER = "raw/warehouse.json"

_RAW_NAME = re.compile(
    r"raw/(?:[a-z_]+|(?:feeds/feed=\w+/feed_date|ledger/day|answers/day)=\d{4}-\d\d-\d\d)/"
    r"(\d{8}T\d{12}Z)-([a-z0-9]+)-([0-9a-f]{64})\.[a-z]+"
)
# Small row groups: a look-up decompresses one whole.
_PARQUET = "COMPRESSION zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE 40960, DICTIONARY_SIZE_LIMIT 1000"
_STAMP = "%Y%m%dT%H%M%S%fZ"

LOGS = [table for table in TABLES.values() if isinstance(table, Log)]

T = TypeVar("T")


class DamagedFile(IoclakeError):
    """A stored file is not what was written."""


def missing(key: str) -> DamagedFile:
    return DamagedFile(f"{key} is missing. Restore it from a backup.")


class _Version(msgspec.Struct):
    format: int


class Marker(_Version):
    first_day: date
    """The start of the service's window when the warehouse was made."""
    synthetic: bool


class RawFile(msgspec.Struct, frozen=True):
    """A write-once file, named `<time stored>-<label>-<SHA-256>.<suffix>`, so that key order is the order of writing.

    The time is the clock's, or just after that of the folder's newest file if the clock has been set back since.
    """

    key: str
    stored_at: datetime
    label: str
    sha256: str

    @classmethod
    def named(cls, key: str) -> Self | None:
        found = _RAW_NAME.fullmatch(key)
        return (
            cls(key, datetime.fromisoformat(f"{found[1][:15]}.{found[1][15:]}"), found[2], found[3]) if found else None
        )

    def verify(self, sha256: str) -> None:
        if sha256 != self.sha256:
            raise DamagedFile(f"{self.key} is damaged: its checksum differs. Restore it from a backup.")


class Warehouse:
    def __init__(self, store: Store) -> None:
        self.store = store
        version = self.read(MARKER, _Version)
        if version is None:
            raise UsageError(
                f"There is no warehouse at {store.location}. Set IOCLAKE_HOME, or make one with `ioclake run`."
            )
        if version.format > FORMAT:
            raise UsageError(
                f"The warehouse at {store.location} has format {version.format}, which is newer than this ioclake "
                f"reads (format {FORMAT}). Upgrade ioclake."
            )
        marker = self.read(MARKER, Marker)
        assert marker is not None
        self.marker = marker

    @classmethod
    def open(cls, home: str) -> Self:
        return cls(open_store(home))

    @classmethod
    def create(cls, home: str, *, synthetic: bool = False) -> Self:
        """Open the warehouse, making it if there is none."""
        store = open_store(home)
        if not cls.exists(home):
            with store.lock("create"):
                if not cls.exists(home):
                    # First, so that a marker without this record can only mean a restored raw/.
                    if not any(store.list("commits/")):
                        store.write(INDICATORS, msgspec.json.encode(TablesRecord()))
                    store.write(MARKER, msgspec.json.encode(Marker(FORMAT, calendar.window_start(), synthetic)))
        return cls(store)

    @staticmethod
    def exists(home: str) -> bool:
        try:
            open_store(home).read(MARKER)
        except FileNotFoundError:
            return False
        return True

    def read(self, key: str, shape: type[T]) -> T | None:
        try:
            return msgspec.json.decode(self.store.read(key), type=shape)
        except FileNotFoundError:
            return None
        except msgspec.DecodeError as error:
            remedy = "Restore it from a backup" if key.startswith("raw/") else "Run `ioclake rebuild`"
            raise DamagedFile(f"{key} in {self.store.location} is damaged ({error}). {remedy}.") from error

    def commit(self, key: str, record: object) -> None:
        self.store.write(key, msgspec.json.encode(record))

    def day(self, feed: Feed, day: date) -> DayRecord:
        return self.read(day_key(feed, day), DayRecord) or DayRecord(feed=feed, day=day)

    def day_records(self, since: date = date.min) -> list[DayRecord]:
        """Every day that has been tried, by feed and day."""
        keys = [entry.key for entry in self.store.list("commits/days/") if entry.key.endswith(".json")]
        with ThreadPoolExecutor(1 if self.store.folder else 8) as pool:
            records = pool.map(lambda key: self.read(key, DayRecord), [k for k in keys if Path(k).stem >= str(since)])
            return [record for record in records if record]

    def tables(self, key: str) -> TablesRecord:
        return self.read(key, TablesRecord) or TablesRecord()

    def published(self) -> Files:
        """The files that readers see now."""
        records = {key: self.read(key, TablesRecord) for key in {*PUBLISHED, *(log.record for log in LOGS)}}
        if records[INDICATORS] is None:
            raise IoclakeError(f"The warehouse at {self.store.location} has no tables. Run `ioclake rebuild`.")
        return merged(record.files for record in records.values() if record)

    def cache(self) -> Cache:
        try:
            return self.read(CACHE, Cache) or Cache()
        except DamagedFile:
            return Cache()

    def put_table(self, table: str, source: Path, partition: str = "") -> str:
        """Store a Parquet file from a scratch folder. Readers see it once a committed record lists its key."""
        version = TABLES[table].version if table in TABLES else "view"
        name = f"{file_sha256(source)[:32]}-{version}.parquet"
        key = "/".join(filter(None, ("tables", table.lstrip("_"), partition, name)))
        self.store.put(key, source)
        return key

    def put_rows(self, table: Table, rows: Sequence[Mapping[str, Any]], partition: str = "") -> Files:
        if not rows:
            return {}
        with self.store.scratch.folder() as folder:
            table.write(rows, folder / "rows.parquet")
            return {table.name: [self.put_table(table.name, folder / "rows.parquet", partition)]}

    def put_query(self, connection: Connection, table: Table | View, query: str) -> str:
        for name, stored in table.stored_as.items() if isinstance(table, Table) else ():
            query = f"SELECT * RENAME ({name} AS {stored}) FROM ({query})"
        with self.store.scratch.folder() as folder:
            connection.execute(f"COPY ({query}) TO {literal(str(folder / 'rows.parquet'))} ({_PARQUET})")
            return self.put_table(table.name, folder / "rows.parquet")

    def intact(self, files: Files) -> bool:
        """Whether each of these table files is there, with the content that it is named for."""
        try:
            self.check(chain.from_iterable(files.values()))
        except DamagedFile:
            return False
        return True

    def check(self, keys: Iterable[str]) -> None:
        """Call before deriving anything from table files: DuckDB reads many a damaged one without complaint."""
        for key in keys:
            try:
                with self.store.local(key) as path:
                    if not file_sha256(path).startswith(Path(key).name[:32]):
                        raise DamagedFile(f"{key} is damaged: its checksum differs. Run `ioclake verify --repair`.")
            except FileNotFoundError:
                raise DamagedFile(f"{key} is missing. Run `ioclake verify --repair`.") from None

    def put_raw(self, prefix: str, label: str, source: Path, *, stored_at: datetime | None = None) -> RawFile:
        """Store a file from a scratch folder for good, by default as the last in its folder."""
        if stored_at is None:
            newest = [file.stored_at + timedelta(microseconds=1) for file in self.raw_files(prefix)[-1:]]
            stored_at = max([calendar.now(), *newest])
        sha256 = file_sha256(source)
        key = f"{prefix}{stored_at.strftime(_STAMP)}-{label}-{sha256}{source.suffix}"
        self.store.put(key, source)
        return RawFile(key, stored_at, label, sha256)

    def put_raw_json(self, prefix: str, label: str, content: object) -> RawFile:
        with self.store.scratch.folder() as folder:
            (folder / "raw.json").write_bytes(msgspec.json.encode(content))
            return self.put_raw(prefix, label, folder / "raw.json")

    def raw_files(self, prefix: str) -> list[RawFile]:
        return [file for entry in self.store.list(prefix) if (file := RawFile.named(entry.key))]

    def read_raw(self, file: RawFile) -> bytes:
        data = self.store.read(file.key)
        file.verify(hashlib.sha256(data).hexdigest())
        return data


def merged(many: Iterable[Files]) -> Files:
    files: Files = {}
    for some in many:
        for table, keys in some.items():
            files.setdefault(table, []).extend(keys)
    return files


def version_of(key: str) -> str:
    """The `Table.version` that a table's file was written with. Those of format 1 have none."""
    return key.rpartition("/")[2][33:-8]


def fingerprint(*inputs: object) -> str:
    return hashlib.sha256(msgspec.json.encode(inputs, order="sorted")).hexdigest()[:32]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
