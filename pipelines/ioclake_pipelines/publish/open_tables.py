"""The open tables: `tables/<name>/` holds exactly a view's current rows, as plain Parquet under fixed names.

Each file is replaced in one step, and no row moves between files. What is there is compared with what should be at
every publish, which also heals a crash.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from ioclake import calendar
from ioclake.catalog.feeds import DAY_TABLES
from ioclake.catalog.lifetimes import LIFETIMES, shared
from ioclake.catalog.views import check_sources, source_fingerprint, working_views
from ioclake.settings import Settings
from ioclake.sources.endpoints import ENDPOINTS, EndpointSpec
from ioclake.storage.commits import OPEN_TABLES, REPORTS, Files
from ioclake.storage.compaction import write_joined
from ioclake.storage.engine import Connection, file_literal, literal, read_sql
from ioclake.storage.warehouse import Warehouse, file_sha256, fingerprint, version_of

OPEN_RECORD = "commits/open_tables.json"
VIEWS = ["indicators", "relations", *(endpoint.view for endpoint in ENDPOINTS.values())]
"""The open tables other than the days'."""

_DAY_FILE = re.compile(r"/(\w+)/feed=([\w-]+)/feed_date=([\d-]+)/")
_EMPTY = "empty"


class OpenFile(msgspec.Struct, array_like=True):
    source: str
    """A fingerprint of what it was made from."""
    sha256: str
    """Its first 32 digits."""
    version: str = ""
    """What the store then said of the file."""


class OpenRecord(msgspec.Struct):
    published: str = ""
    """A fingerprint of the files that the tables show."""
    day: str = ""
    files: dict[str, OpenFile] = {}


class _Wanted(NamedTuple):
    key: str
    source: str
    made_by: str | Callable[[Path], None]
    """The key of a file that has just these rows, or what writes them."""


def write_open_tables(warehouse: Warehouse, settings: Settings, *, force: bool = False) -> None:
    store = warehouse.store
    with store.lock("open-tables"):
        files, today = warehouse.published(), str(calendar.today())
        if force or not (before := warehouse.read_if_sound(OPEN_RECORD, OpenRecord)):
            # Stored first, so that open tables without a record can only mean that it was lost.
            warehouse.commit(OPEN_RECORD, before := OpenRecord())
        held = _versions(warehouse)
        sound = {key: file for key, file in before.files.items() if held.get(key) == file.version}
        untouched = sound.keys() == held.keys() == before.files.keys()
        if untouched and (before.published, before.day) == (fingerprint(files), today):
            return
        with working_views(warehouse, shared(settings), VIEWS, files) as connection:
            check_sources(warehouse, ["_latest_answers"], files)
            wanted = [*_days(warehouse, files), *_views(warehouse, connection, files, today)]
            due = [one for one in wanted if one.key not in sound or sound[one.key].source != one.source]
            queried = {one.key.split("/")[1] for one in due} & {"indicators", "relations"}
            check_sources(warehouse, sorted(queried), files)
            linked = {one.made_by: one.key for one in due if isinstance(one.made_by, str)}
            store.each(warehouse.check_file, linked)
            store.each(lambda source: store.copy(source, linked[source]), linked)
            for one in due:
                sound[one.key] = OpenFile(one.source, _put(warehouse, one))
        store.each(store.delete, held.keys() - {one.key for one in wanted})
        held = _versions(warehouse)
        after = {one.key: msgspec.structs.replace(sound[one.key], version=held.get(one.key, "")) for one in wanted}
        warehouse.commit(OPEN_RECORD, OpenRecord(fingerprint(files), today, after))


def open_key(day_file: str) -> str:
    """Not `feed=hash/`: readers would take that as a second column `feed`, of another type than the file's."""
    found = _DAY_FILE.search(day_file)
    assert found
    return f"{OPEN_TABLES}{found[1]}/{found[2]}/{found[3]}.parquet"


def _versions(warehouse: Warehouse) -> dict[str, str]:
    return {one.key: one.version for one in warehouse.store.list(OPEN_TABLES) if one.key.endswith(".parquet")}


def _days(warehouse: Warehouse, files: Files) -> Iterator[_Wanted]:
    for table in DAY_TABLES:
        for key in files.get(table.name, ()):
            made_by = key if version_of(key) == table.version else partial(write_joined, warehouse, table, [key])
            yield _Wanted(open_key(key), key.rpartition("/")[2][:16] + table.version, made_by)
        if not files.get(table.name):
            yield _Wanted(_key(table.name, _EMPTY), table.version, partial(write_joined, warehouse, table, []))


def _views(warehouse: Warehouse, connection: Connection, files: Files, today: str) -> Iterator[_Wanted]:
    def wanted(view: str, name: str, source: object, query: str) -> _Wanted:
        return _Wanted(_key(view, name), fingerprint(source), partial(_write, connection, query))

    source = source_fingerprint("indicators", files), files.get(LIFETIMES.name), today
    yield wanted("indicators", "indicators", source, "SELECT *, now() AS as_of FROM indicators")
    yield wanted("relations", "relations", source_fingerprint("relations", files), "FROM relations")
    for endpoint in ENDPOINTS.values():
        yield from _reports(warehouse, connection, endpoint, files)


def _reports(warehouse: Warehouse, connection: Connection, endpoint: EndpointSpec, files: Files) -> Iterator[_Wanted]:
    """A file for each month, so that a day's answers rewrite, and check, only a few."""
    table, keys = endpoint.history, {warehouse.store.address(key): key for key in files.get(endpoint.history.name, ())}
    months = []
    if keys:
        query = read_sql(__file__, "report_months").format(files=", ".join(map(file_literal, keys)))
        months = connection.execute(query, [endpoint.name]).fetchall()
    # Only the files of the months that change are checked, so damage that hides an answer must show here.
    latest = connection.sql(f"FROM _latest_answers WHERE endpoint = {literal(endpoint.name)}")
    if sum(len(answers or ()) for _, answers, _ in months) != len(latest):
        warehouse.check(keys.values())
    # An answer's id decides its row, given the reader.
    reader = warehouse.tables(REPORTS).version, table.version
    for month, answers, addresses in (months := [month for month in months if month[1]]):
        # With Arrow: DuckDB holds rows by the thousand, and one can be megabytes.
        write = partial(write_joined, warehouse, table, [keys[one] for one in addresses], only=("answer_id", answers))
        yield _Wanted(_key(endpoint.view, month), fingerprint(answers, reader), write)
    if not months:
        yield _Wanted(_key(endpoint.view, _EMPTY), table.version, partial(write_joined, warehouse, table, []))


def _key(table: str, name: str) -> str:
    return f"{OPEN_TABLES}{table}/{name}.parquet"


def _put(warehouse: Warehouse, wanted: _Wanted) -> str:
    if isinstance(wanted.made_by, str):
        return Path(wanted.made_by).name[:32]
    with warehouse.store.scratch.folder() as folder:
        wanted.made_by(path := folder / "rows.parquet")
        sha256 = file_sha256(path)
        warehouse.store.put(wanted.key, path)
    return sha256[:32]


def _write(connection: Connection, query: str, path: Path) -> None:
    options = "COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 1000"
    connection.execute(f"COPY ({query}) TO {literal(str(path))} (FORMAT parquet, {options})")
