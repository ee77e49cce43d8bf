"""A warehouse: its format marker, its write-once raw files, and its content-named tables."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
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
from ioclake.storage import Store, commits, open_store
from ioclake.storage.commits import CACHE, INDICATORS, OBJECTS, OPEN_TABLES, REPAIR, REPORTS, Cache, Files, TablesRecord
from ioclake.storage.commits import DamagedFile as DamagedFile
from ioclake.storage.day_index import read_days
from ioclake.storage.day_records import DayRecord, day_key
from ioclake.storage.engine import Connection, literal, quoted
from ioclake.storage.table import Log, Table

FORMAT = 2
# Inside raw/, so that a backup of raw/ alone is a warehouse.
MARKER = "raw/warehouse.json"
MARKER_COPY = "commits/warehouse.json"

_RAW_NAME = re.compile(
    r"raw/(?:[a-z_]+|(?:feeds/feed=[\w-]+/feed_date|ledger/day|answers/day)=\d{4}-\d\d-\d\d)/"
    r"(\d{8}T\d{12}Z)-([a-z0-9]+)-([0-9a-f]{64})\.[a-z0-9]+"
)
# A look-up reads only the pages that the index points to. DuckDB 1.x reads their whole row group.
_PARQUET = (
    "COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 1000, WRITE_PAGE_INDEX true, "
    "DATA_PAGE_SIZE_LIMIT 32768"
)
_STAMP = "%Y%m%dT%H%M%S%fZ"

LOGS = [table for table in TABLES.values() if isinstance(table, Log)]

T = TypeVar("T")


def published_records() -> dict[str, str]:
    """The records of what readers see, each with the folder in raw/ that it accounts for."""
    return {INDICATORS: "raw/feeds/", REPORTS: "raw/ledger/"} | {log.record: log.prefix for log in LOGS}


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
        self.marker = self._read_marker()

    def _read_marker(self) -> Marker:
        fault: IoclakeError = UsageError(
            f"There is no warehouse at {self.store.location}. Set IOCLAKE_HOME, or make one with `ioclake run`."
        )
        for key in (MARKER, MARKER_COPY):
            try:
                data = commits.unsealed(self.store.read(key))
                if (found := msgspec.json.decode(data, type=_Version).format) > FORMAT:
                    raise UsageError(
                        f"The warehouse at {self.store.location} has format {found}, which is newer than this "
                        f"ioclake reads (format {FORMAT}). Upgrade ioclake."
                    )
                return msgspec.json.decode(data, type=Marker)
            except FileNotFoundError:
                pass
            except ValueError as error:
                fault = DamagedFile(f"{key} in {self.store.location} is damaged ({error}). Restore it from a backup.")
        raise fault

    @classmethod
    def open(cls, home: str) -> Self:
        return cls(open_store(home))

    @classmethod
    def create(cls, home: str, *, synthetic: bool = False) -> Self:
        """Open the warehouse to write, making it if there is none."""
        store = open_store(home)
        if not cls.exists(home):
            with store.lock("create"):
                if not cls.exists(home):
                    # First, so that a marker without these records can only mean a restored raw/.
                    for key, prefix in published_records().items():
                        if not any(store.keys(prefix)):
                            store.write(key, commits.sealed(msgspec.json.encode(TablesRecord())))
                    write_marker(store, Marker(FORMAT, calendar.window_start(), synthetic))
        warehouse = cls(store)
        warehouse.upgrade()
        return warehouse

    @staticmethod
    def exists(home: str) -> bool:
        store = open_store(home)
        for key in (MARKER, MARKER_COPY):
            with suppress(FileNotFoundError):
                store.read(key)
                return True
        return False

    def upgrade(self) -> None:
        """Bring the warehouse to this format. Every write calls it. Until the marker changes, it only adds files."""
        if self.marker.format == FORMAT:
            return
        with self.store.lock("upgrade"):
            self.marker = self._read_marker()
            if self.marker.format == FORMAT:
                return
            old = filter(commits.is_content_named, self.store.keys(OPEN_TABLES))
            self.store.each(lambda key: self.store.copy(key, OBJECTS + key.removeprefix(OPEN_TABLES)), old)
            for key in published_records():
                with suppress(DamagedFile):
                    if self.read(key, TablesRecord) is None and not self.is_lost(key):
                        self.store.write(key, msgspec.json.encode(TablesRecord()))
            marker = msgspec.structs.replace(self.marker, format=FORMAT)
            write_marker(self.store, marker)
            self.marker = marker

    def read(self, key: str, shape: type[T]) -> T | None:
        try:
            stored = self.store.read(key)
            data = commits.unsealed(stored)
            if data is stored and self.marker.format > 1:
                data = commits.relocated(data)
            return msgspec.json.decode(data, type=shape)
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise DamagedFile(f"{key} in {self.store.location} is damaged ({error}). {REPAIR}") from error

    def read_if_sound(self, key: str, shape: type[T]) -> T | None:
        """For a record that the caller can do without, or is about to remake."""
        try:
            return self.read(key, shape)
        except DamagedFile:
            return None

    def commit(self, key: str, record: object) -> None:
        self.upgrade()
        self.store.write(key, commits.sealed(commits.relocated(msgspec.json.encode(record))))

    def day(self, feed: Feed, day: date) -> DayRecord:
        return self.read(day_key(feed, day), DayRecord) or DayRecord(feed=feed, day=day)

    def day_records(self, since: date = date.min) -> list[DayRecord]:
        """Every day that has been tried, by feed and day. One whose record is lost is as it was last published."""
        return [record for record in read_days(self).records.values() if record.day >= since]

    def tables(self, key: str) -> TablesRecord:
        return self.read(key, TablesRecord) or TablesRecord()

    def published(self) -> Files:
        """The files that readers see now."""
        if self.marker.format < FORMAT:  # another process may have upgraded it since
            self.marker = self._read_marker()
        files = []
        for key in published_records():
            record = self.read(key, TablesRecord)
            # Read again: a log's first record and first raw file may both have come meanwhile.
            if record is None and self.is_lost(key) and not (record := self.read(key, TablesRecord)):
                raise DamagedFile(
                    f"{key} is missing from {self.store.location}, so its tables cannot be read. {REPAIR}"
                )
            files.append(record.files if record else {})
        return merged(files)

    def is_lost(self, key: str) -> bool:
        """Whether a record of `published_records` that is absent was once there. It is written before its raw files."""
        if key == INDICATORS:
            return True
        # Format 1 wrote this one only after the first answers.
        if key == REPORTS and self.marker.format == 1 and any(self.store.keys("commits/")):
            return any(self.store.keys(f"{OPEN_TABLES}api_calls/"))
        return bool(self.raw_files(published_records()[key]))

    def cache(self) -> Cache:
        return self.read_if_sound(CACHE, Cache) or Cache()

    def put_table(self, table: str, source: Path, partition: str = "") -> str:
        """Store a Parquet file from a scratch folder. Readers see it once a committed record lists its key."""
        self.upgrade()
        version = TABLES[table].version if table in TABLES else "view"
        name = f"{file_sha256(source)[:32]}-{version}.parquet"
        key = OBJECTS + "/".join(filter(None, (table.lstrip("_"), partition, name)))
        self.store.put(key, source)
        return key

    def put_rows(self, table: Table, rows: Sequence[Mapping[str, Any]], partition: str = "") -> Files:
        if not rows:
            return {}
        with self.store.scratch.folder() as folder:
            table.write(rows, folder / "rows.parquet")
            return {table.name: [self.put_table(table.name, folder / "rows.parquet", partition)]}

    def put_query(self, connection: Connection, table: Table | View, query: str) -> str:
        """Store a query's rows. A declared column that the query lacks is NULL."""
        if isinstance(table, Table):
            given = connection.sql(query).columns
            columns = ", ".join(
                f"{quoted(name) if name in given else 'NULL'}::{type_} AS {quoted(table.stored_as.get(name, name))}"
                for name, type_, _ in table.columns
            )
            query = f"SELECT {columns} FROM ({query})"
        with self.store.scratch.folder() as folder:
            connection.execute(f"COPY ({query}) TO {literal(str(folder / 'rows.parquet'))} ({_PARQUET})")
            return self.put_table(table.name, folder / "rows.parquet")

    def intact(self, files: Files) -> bool:
        """Whether each of these table files is there, with the content that it is named for."""
        try:
            self.store.each(self.check_file, chain.from_iterable(files.values()))
        except DamagedFile:
            return False
        return True

    def check(self, keys: Iterable[str]) -> None:
        """Call before deriving anything from table files: DuckDB reads many a damaged one without complaint."""
        self.store.each(self.check_file, self.cache().packed(keys))

    def check_file(self, key: str) -> None:
        with self.checked(key):
            pass

    @contextmanager
    def checked(self, key: str) -> Iterator[Path]:
        """A table's file on this machine's disk, found intact."""
        with ExitStack() as stack:
            try:
                path = stack.enter_context(self.store.local(key))
            except FileNotFoundError:
                raise DamagedFile(f"{key} is missing. {REPAIR}") from None
            if not file_sha256(path).startswith(Path(key).name[:32]):
                raise DamagedFile(f"{key} is damaged: its checksum differs. {REPAIR}")
            yield path

    def put_raw(self, prefix: str, label: str, source: Path, *, stored_at: datetime | None = None) -> RawFile:
        """Store a file from a scratch folder for good, by default as the last in its folder."""
        self.upgrade()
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
        return [file for key in self.store.keys(prefix) if (file := RawFile.named(key))]

    def check_raw(self, file: RawFile) -> None:
        try:
            with self.store.local(file.key) as path:
                file.verify(file_sha256(path))
        except FileNotFoundError:
            raise missing(file.key) from None

    def read_raw(self, file: RawFile) -> bytes:
        data = self.store.read(file.key)
        file.verify(hashlib.sha256(data).hexdigest())
        return data


def write_marker(store: Store, marker: Marker) -> None:
    for key in (MARKER, MARKER_COPY):
        store.write(key, commits.sealed(msgspec.json.encode(marker)))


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
