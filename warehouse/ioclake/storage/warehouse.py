"""A warehouse: its format marker, its write-once raw files, its content-named tables, and its manifest."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from ioclake import calendar
from ioclake.errors import IoclakeError, UsageError
from ioclake.storage import Store, open_store
from ioclake.storage.commits import REPAIR, Files, sealed, unsealed
from ioclake.storage.commits import DamagedFile as DamagedFile
from ioclake.storage.commits import file_sha256 as file_sha256
from ioclake.storage.commits import fingerprint as fingerprint
from ioclake.storage.commits import missing as missing
from ioclake.storage.day_records import DAYS, DayRecord, Days, day_key, day_named
from ioclake.storage.engine import Connection, literal, quoted
from ioclake.storage.manifest import MANIFEST, OBJECTS, Manifest, keys_of
from ioclake.storage.table import Table

FORMAT = 3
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

T = TypeVar("T")


class Outdated(IoclakeError):
    def __init__(self, store: Store) -> None:
        super().__init__(
            f"The tables at {store.location} must be brought up to date before this ioclake can use them. Whoever "
            "runs the warehouse must stop any older ioclake that writes to it, and run `ioclake upgrade`. Until then, "
            "catalog.duckdb, tables/ and ioclake.connect() give the rows as they were."
        )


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
        self.marker = self.read_marker()
        self.draft: Manifest | None = None
        self.damage: list[str] = []
        """What every publish through this object has met, for the command to report when it ends."""
        self._decoded = b"", Manifest()
        self._verdicts: dict[str, tuple[str, bool]] = {}

    @property
    def latest(self) -> Manifest:
        """The manifest that this process is drafting or last saw. It tells what need not be read or checked."""
        return self.draft or self._decoded[1]

    def read_marker(self) -> Marker:
        fault: IoclakeError = UsageError(
            f"There is no warehouse at {self.store.location}. Set IOCLAKE_HOME, or make one with `ioclake run`."
        )
        for key in (MARKER, MARKER_COPY):
            try:
                data = self.store.read(key)
                if (found := _format_of(data)) > FORMAT:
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
        if not _has_marker(store):
            store.make()
            with store.lock("create"):
                if not _has_marker(store):
                    # First, so that a marker without a manifest can only mean that it was lost.
                    manifest = Manifest(recipes={} if any(store.keys("raw/")) else None)
                    store.write(MANIFEST, sealed(msgspec.json.encode(manifest)))
                    write_marker(store, Marker(FORMAT, calendar.window_start(), synthetic))
        return cls(store)

    @staticmethod
    def exists(home: str) -> bool:
        return _has_marker(open_store(home))

    def read(self, key: str, shape: type[T]) -> T | None:
        try:
            return self._decode(key, self.store.read(key), shape)
        except FileNotFoundError:
            return None

    def _decode(self, key: str, data: bytes, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(unsealed(data), type=shape)
        except ValueError as error:
            raise DamagedFile(f"{key} in {self.store.location} is damaged ({error}). {REPAIR}") from error

    def read_if_intact(self, key: str, shape: type[T]) -> T | None:
        """For a record that the caller can do without, or is about to repair."""
        try:
            return self.read(key, shape)
        except DamagedFile:
            return None

    def commit(self, key: str, record: object) -> None:
        self._require_format()
        self.store.write(key, data := sealed(msgspec.json.encode(record)))
        if isinstance(record, Manifest):
            self._decoded = data, record

    def _require_format(self) -> None:
        if self.marker.format < FORMAT:
            self.marker = self.read_marker()  # another process may have migrated it since
            if self.marker.format < FORMAT:
                raise Outdated(self.store)

    def manifest(self) -> Manifest:
        """As it is stored now. It is shared, so only a `Draft` of it may be changed."""
        self._require_format()
        try:
            data = self.store.read(MANIFEST)
        except FileNotFoundError:
            raise DamagedFile(f"{MANIFEST} is missing from {self.store.location}. {REPAIR}") from None
        if not data or data != self._decoded[0]:
            self._decoded = data, self._decode(MANIFEST, data, Manifest)
        return self._decoded[1]

    def manifest_if_intact(self) -> Manifest:
        """An empty one in place of one that cannot be read, for those who can do without."""
        with suppress(DamagedFile, Outdated):
            return self.manifest()
        return Manifest()

    def published(self) -> Files:
        """The files that readers see now."""
        return self.manifest().files()

    def day(self, feed: str, day: date) -> DayRecord:
        return self.read(day_key(feed, day), DayRecord) or DayRecord(feed=feed, day=day)

    def days(self, manifest: Manifest | None = None) -> Days:
        """Every day's record. Only those written since the last publish are read by themselves."""
        before = (manifest or self.manifest_if_intact()).days
        versions = {one.key: one.version for one in self.store.list(DAYS) if one.key in before or day_named(one.key)}
        written = [key for key, version in versions.items() if key not in before or before[key][0] != version]
        fresh = dict(
            zip(written, self.store.each(lambda key: self.read_if_intact(key, DayRecord), written), strict=True)
        )
        days = before | {key: (versions[key], record) for key, record in fresh.items() if record}
        lost = [*(before.keys() - versions.keys()), *(key for key, record in fresh.items() if not record)]
        return Days(dict(sorted(days.items())), sorted(lost))

    def day_records(self, since: date = date.min) -> list[DayRecord]:
        """Every day that has been tried, by feed and day. One whose record is lost is as it was last published."""
        return [record for record in self.days().records.values() if record.day >= since]

    def put_table(self, table: str, source: Path, partition: str = "") -> str:
        """Store a Parquet file from a scratch folder. Readers see it once the manifest lists its key."""
        key = OBJECTS + "/".join(filter(None, (table.lstrip("_"), partition, f"{file_sha256(source)[:32]}.parquet")))
        self.store.put(key, source)
        self._verdicts[key] = self.store.stat([key])[key].version, True
        return key

    def put_rows(self, table: Table, rows: Sequence[Mapping[str, Any]], partition: str = "") -> Files:
        if not rows:
            return {}
        with self.store.scratch.folder() as folder:
            table.write(rows, folder / "rows.parquet")
            return {table.name: [self.put_table(table.name, folder / "rows.parquet", partition)]}

    def put_query(self, connection: Connection, table: Table | str, query: str) -> str:
        """Store a query's rows. A declared column that the query lacks is NULL; a mere name takes any columns."""
        if isinstance(table, Table):
            given = connection.sql(query).columns
            columns = ", ".join(
                f"{quoted(name) if name in given else 'NULL'}::{type_} AS {quoted(name)}"
                for name, type_, _ in table.columns
            )
            query = f"SELECT {columns} FROM ({query})"
        with self.store.scratch.folder() as folder:
            connection.execute(f"COPY ({query}) TO {literal(str(folder / 'rows.parquet'))} ({_PARQUET})")
            return self.put_table(table if isinstance(table, str) else table.name, folder / "rows.parquet")

    def faults(self, keys: Iterable[str]) -> dict[str, str]:
        """What is wrong with each of these objects. One is read only if it has changed since it was last checked.

        DuckDB reads many a damaged file without complaint, and ignores Parquet's own checksums.
        """
        entries = self.store.stat(keys := list(keys))

        def is_known_intact(key: str) -> bool:
            version, intact = self._verdicts.get(key) or (self.latest.checked.get(key), True)
            return intact and key in entries and entries[key].version == version

        def fault(key: str) -> str:
            try:
                with self.checked(key):
                    return ""
            except DamagedFile as error:
                return str(error)

        unknown = [key for key in keys if not is_known_intact(key)]
        return {key: why for key, why in zip(unknown, self.store.each(fault, unknown), strict=True) if why}

    def intact(self, files: Files) -> bool:
        return not self.faults(keys_of(files))

    def require_intact(self, keys: Iterable[str]) -> None:
        """Call before these files, or the months that stand for them, are read. Raises DamagedFile."""
        for fault in self.faults(self.latest.fewest(keys)).values():
            raise DamagedFile(fault)

    def check(self, keys: Iterable[str]) -> None:
        """Call before building on these files. A disk can decay unseen, so in a folder each is read whole."""
        self.require_intact(keys := list(keys))
        for key in self.latest.fewest(keys) if self.store.folder else ():
            with self.checked(key):
                pass

    @contextmanager
    def checked(self, key: str) -> Iterator[Path]:
        """An object on this machine's disk, just found intact."""
        with ExitStack() as stack:
            try:
                version = self.store.stat([key])[key].version
                path = stack.enter_context(self.store.local(key))
            except (KeyError, FileNotFoundError):
                raise DamagedFile(f"{key} is missing. {REPAIR}") from None
            intact = file_sha256(path).startswith(Path(key).name[:32])
            self._verdicts[key] = version, intact
            if not intact:
                raise DamagedFile(f"{key} is damaged: its checksum differs. {REPAIR}")
            yield path

    def checked_versions(self, keys: Iterable[str]) -> dict[str, str]:
        """The version at which each of these objects was last found intact, for the manifest to remember."""
        verdicts = {key: self._verdicts.get(key) or (self.latest.checked.get(key, ""), True) for key in sorted(keys)}
        return {key: version for key, (version, intact) in verdicts.items() if version and intact}

    def put_raw(self, prefix: str, label: str, source: Path, *, stored_at: datetime | None = None) -> RawFile:
        """Store a file from a scratch folder for good, by default as the last in its folder."""
        self._require_format()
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
        store.write(key, sealed(msgspec.json.encode(marker)))


def _has_marker(store: Store) -> bool:
    for key in (MARKER, MARKER_COPY):
        with suppress(FileNotFoundError):
            store.read(key)
            return True
    return False


def _format_of(marker: bytes) -> int:
    """Raises ValueError if the marker is damaged. One of another format need not have a checksum."""
    found = msgspec.json.decode(marker, type=_Version).format
    if found == FORMAT or b'"checksum"' in marker:
        unsealed(marker)
    return found
