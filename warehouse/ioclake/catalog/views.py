"""The views over a warehouse's published files: in memory for `connect`, and in `catalog.duckdb` for plain DuckDB."""

import functools
import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

import duckdb

from ioclake.calendar import WINDOW_DAYS
from ioclake.catalog import DECLARATIONS, gate, lifetimes
from ioclake.catalog.declaration import Declaration, Macro, View
from ioclake.catalog.protected.vital import locate_lists
from ioclake.catalog.recipes import is_outdated
from ioclake.catalog.template import (
    DEFERRED,
    catalog_file,
    copy_views,
    create_view,
    declare_commented,
    definition,
    home_macro,
)
from ioclake.errors import IoclakeError
from ioclake.settings import Settings, environment_kept, load_settings
from ioclake.sources.feeds import FEEDS
from ioclake.storage.commits import Files
from ioclake.storage.derive import Draft
from ioclake.storage.engine import Connection, confine, database, file_literal, new_connection, read_sql, run
from ioclake.storage.manifest import VIEWS, Manifest, keys_of
from ioclake.storage.table import Table
from ioclake.storage.warehouse import Outdated, Warehouse, fingerprint

CATALOG = "catalog.duckdb"
_ROW_GROUP = 122_880


def connect(home: str | os.PathLike[str] | None = None) -> duckdb.DuckDBPyConnection:
    """Open a warehouse for queries.

    `home` is a folder or `s3://bucket/prefix`, by default `IOCLAKE_HOME`. The connection is in memory, takes no lock,
    and sees the warehouse as it was at this call. Raises `IoclakeError` where there is no warehouse.
    """
    with environment_kept():
        settings = load_settings()
        return commented_views(Warehouse.open(settings.home if home is None else os.fspath(home)), settings)


@contextmanager
def open_views(
    warehouse: Warehouse, settings: Settings, only: Sequence[str] | None = None, files: Files | None = None
) -> Iterator[Connection]:
    """A connection with every view or, more quickly, `only` these and what they use; by default on published files.

    Raises DamagedFile if a file that they read has changed since it was written.
    """
    with _database(warehouse) as connection:
        _declare(connection, warehouse, settings, only, files)
        yield connection


@contextmanager
def working_views(
    warehouse: Warehouse, settings: Settings, only: Sequence[str], files: Files | None = None
) -> Iterator[Connection]:
    """Views for work on whole tables, in bounded memory: what does not fit goes to a scratch folder."""
    with warehouse.store.scratch.folder() as spill, open_views(warehouse, settings, only, files) as connection:
        # Each thread needs memory of its own that cannot spill, and gains time only if it has row groups of its own.
        listings = sum(record.listings for _, record in warehouse.latest.days.values())
        threads = min(settings.memory_mb // 250, 1 + listings // _ROW_GROUP)
        confine(connection, settings.memory_mb, threads=threads, spill=spill)
        yield connection


def commented_views(warehouse: Warehouse, settings: Settings) -> Connection:
    """Every view, with the comments that people read. Until an upgrade, those that an earlier ioclake published."""
    connection = _reaching(warehouse, new_connection())
    with explained_errors():
        if is_outdated(warehouse):
            return _with_own_catalog(connection, warehouse)
        plan = _Plan(warehouse, None, warehouse.latest.files())
        declare_commented(warehouse.store, connection, plan.constants(connection, settings), plan.selects(connection))
    return connection


def catalog_bytes(warehouse: Warehouse, settings: Settings, files: Files) -> bytes:
    with _database(warehouse) as connection:
        plan = _Plan(warehouse, None, files)
        return catalog_file(warehouse.store, connection, plan.constants(connection, settings), plan.selects(connection))


def statements(warehouse: Warehouse, settings: Settings) -> list[str]:
    """The SQL that makes the views in any DuckDB."""
    with _database(warehouse) as connection:
        done = _declare(connection, warehouse, settings, None, None)
    return [statement.replace(f" {DEFERRED} AS", " AS", 1) for statement in done]


def derive_views(draft: Draft, settings: Settings, only: Sequence[str] | None = None) -> None:
    """Store the rows of each materialized view, or `only` of those that these would otherwise work out."""
    warehouse, files = draft.warehouse, draft.manifest.files()
    views = {one.name: one for one in DECLARATIONS if isinstance(one, View) and one.materialized}

    def build(view: str) -> Files:
        draft.put(VIEWS, {name: part for name, part in draft.parts(VIEWS).items() if name != view})
        with working_views(warehouse, settings, [view], files) as connection:
            connection.execute("SET preserve_insertion_order = true")
            return {view: [warehouse.put_query(connection, view, f"FROM {view}")]}

    for view in views.values() if only is None else _needed(only, _standing(draft.manifest, views, files)):
        if (name := view.name) in views:
            draft.derive(VIEWS, name, _version(name), _files_behind(name, files), functools.partial(build, name))
    draft.put(VIEWS, {name: part for name, part in draft.parts(VIEWS).items() if name in views})


def names_in(*queries: str) -> list[str]:
    """What to open for these queries to run."""
    return [name for query in queries for name in _parsed(query)[1]]


def source_fingerprint(view: str, files: Files, apart: Container[str] = ()) -> str:
    """Changes with the SQL and the files behind a view, leaving out those behind the tables and views `apart`."""
    return fingerprint(_version(view), _files_behind(view, files, apart))


def _files_behind(view: str, files: Files, apart: Container[str] = ()) -> list[list[str]]:
    needed = _needed([view], apart)
    if isinstance(own := needed[-1], View) and own.empty_without and not files.get(own.empty_without):
        return []
    return [files.get(one.name, []) for one in needed if isinstance(one, Table) and one.name not in apart]


def settings_macros(warehouse: Warehouse, settings: Settings) -> list[str]:
    """The macros that follow from the settings and the marker alone."""
    return [
        f"CREATE MACRO _first_day() AS DATE '{warehouse.marker.first_day}';",
        f"CREATE MACRO _feeds() AS {list(FEEDS)};",
        f"CREATE MACRO _window_days() AS {WINDOW_DAYS};",
        gate.ceilings_macro(settings),
        read_sql(__file__, "prelude"),
    ]


def scan(warehouse: Warehouse, table: Table, keys: Iterable[str]) -> str:
    """A SELECT of the rows of these files of a table."""
    if not (keys := warehouse.latest.fewest(keys)):
        return table.empty_select
    # Arrow writes JSON as plain text.
    columns = ", ".join(f'"{name}"' + f'::{type_} AS "{name}"' * ("JSON" in type_) for name, type_, _ in table.columns)
    return f"SELECT {columns} FROM {_read_parquet(warehouse, keys)}"


@contextmanager
def explained_errors() -> Iterator[None]:
    """Turn DuckDB's troubles with files and memory into sentences."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise IoclakeError("DuckDB ran out of memory or disk space. Raise IOCLAKE_MEMORY_MB, or free space.") from error
    except duckdb.Error as error:
        # A damaged footer raises the base class.
        if isinstance(error, duckdb.IOException | duckdb.InvalidInputException) or type(error) is duckdb.Error:
            cause = str(error).partition("\n")[0]
            raise IoclakeError(
                f"DuckDB cannot read or write a file ({cause}). If it is one of the tables, "
                "try again, then run `ioclake verify --repair` or `ioclake rebuild`."
            ) from error
        raise


class _Plan:
    """What to declare for some views, on files that have been checked."""

    def __init__(self, warehouse: Warehouse, only: Sequence[str] | None, files: Files) -> None:
        self._warehouse, self._files = warehouse, files
        wanted = {one.name for one in (DECLARATIONS if only is None else _needed(only))}
        self._stored = _standing(warehouse.latest, wanted, files)
        self.needed = DECLARATIONS if only is None else _needed(only, self._stored)
        names = {lifetimes.LIFETIMES.name, *(one.name for one in self.needed)}
        warehouse.require_intact(key for name in names for key in self._stored.get(name, files.get(name, [])))

    def constants(self, connection: Connection, settings: Settings) -> list[str]:
        stored_days = {}
        if keys := self._files.get(lifetimes.LIFETIMES.name):
            query = lifetimes.LATEST.format(scan(self._warehouse, lifetimes.LIFETIMES, keys))
            stored_days = dict(connection.execute(query).fetchall())
        return [lifetimes.macro(stored_days | lifetimes.own(settings)), *settings_macros(self._warehouse, settings)]

    def select(self, connection: Connection, one: Declaration) -> str | None:
        """What a view selects in this warehouse, if that varies."""
        if isinstance(one, Table):
            return scan(self._warehouse, one, keys) if (keys := self._files.get(one.name)) else None
        if one.name in self._stored:
            return f"FROM {_read_parquet(self._warehouse, self._stored[one.name])}"
        if isinstance(one, View) and one.from_state:
            return one.from_state(connection)
        return one.sql if isinstance(one, View) and one.materialized else None

    def selects(self, connection: Connection) -> Iterator[tuple[str, str]]:
        """Each must be in force before the next is taken."""
        return ((one.name, select) for one in self.needed if (select := self.select(connection, one)))


@contextmanager
def _database(warehouse: Warehouse) -> Iterator[Connection]:
    with database() as connection, explained_errors():
        yield _reaching(warehouse, connection)


def _reaching(warehouse: Warehouse, connection: Connection) -> Connection:
    warehouse.store.attach(connection)
    run(connection, locate_lists())
    return connection


def _declare(
    connection: Connection, warehouse: Warehouse, settings: Settings, only: Sequence[str] | None, files: Files | None
) -> list[str]:
    """Make the views and macros. Returns the statements that did."""
    if files is None and is_outdated(warehouse):
        raise Outdated(warehouse.store)
    plan = _Plan(warehouse, only, warehouse.latest.files() if files is None else files)
    done = [home_macro(warehouse.store), *plan.constants(connection, settings)]
    connection.execute(done[0])
    run(connection, "\n".join(done[1:]))
    for one in plan.needed:
        select = plan.select(connection, one)
        done.append(one.sql if isinstance(one, Macro) else create_view(one.name, select or definition(one)))
        (Connection.execute if select else run)(connection, done[-1])
    return done


def _with_own_catalog(connection: Connection, warehouse: Warehouse) -> Connection:
    """A warehouse's own catalog reads it with no knowledge of its format, unless it has been moved."""
    with suppress(FileNotFoundError), warehouse.store.local(CATALOG) as path:
        copy_views(connection, path)
        if connection.execute("SELECT _home()").fetchall() == [(warehouse.store.location,)]:
            return connection
    raise Outdated(warehouse.store)


def _read_parquet(warehouse: Warehouse, keys: Iterable[str]) -> str:
    files = ", ".join(file_literal(warehouse.store.address(key)) for key in keys)
    # The files hold their partition columns too. Parsing paths would let a home such as /data/kind=x override a column.
    return f"read_parquet([{files}], hive_partitioning = false)"


def _standing(manifest: Manifest, views: Container[str], files: Files) -> Files:
    """The stored rows of those of these views that were made from these files."""
    return {
        name: keys_of(part.files)
        for name, part in manifest.parts.get(VIEWS, {}).items()
        if name in views and (part.version, part.source) == (_version(name), fingerprint(_files_behind(name, files)))
    }


def _version(view: str) -> str:
    """Changes with the SQL behind a view, but not with its comments."""
    return fingerprint([one.version if isinstance(one, Table) else _parsed(one.sql)[0] for one in _needed([view])])


def _needed(names: Sequence[str], stored: Container[str] = ()) -> list[Declaration]:
    wanted = set(names)
    for declaration in reversed(DECLARATIONS):
        if declaration.name in wanted and declaration.name not in stored and not isinstance(declaration, Table):
            wanted.update(_parsed(declaration.sql)[1])
    return [declaration for declaration in DECLARATIONS if declaration.name in wanted]


@functools.cache
def _parsed(sql: str) -> tuple[str, frozenset[str]]:
    """A fingerprint, and the names that it may use. `a.b` names no table b, and only an internal name is quoted."""
    code = re.sub(r"(?m)\s*(?<!\S)--.*", "", sql).strip()
    words = frozenset(re.findall(r"(?<![\w.'])\w+|(?<=')_\w+", code))
    return fingerprint(code), words.intersection(one.name for one in DECLARATIONS)
