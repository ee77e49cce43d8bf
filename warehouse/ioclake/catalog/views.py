"""The views over a warehouse's published files: in memory for `connect`, and in `catalog.duckdb` for plain DuckDB."""

import functools
import hashlib
import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

import duckdb
import msgspec
from msgspec.structs import replace

from ioclake.calendar import WINDOW_DAYS
from ioclake.catalog import DECLARATIONS, gate, lifetimes
from ioclake.catalog.declaration import Declaration, Macro, View
from ioclake.catalog.template import DEFERRED, catalog_file, create_view, declare_empty, definition, fill, home_macro
from ioclake.catalog.watches import WATCH_LOG
from ioclake.errors import IoclakeError
from ioclake.settings import Settings, environment_kept, load_settings
from ioclake.sources.feeds import FEEDS
from ioclake.storage.commits import CACHE, Cache, Files
from ioclake.storage.engine import Connection, confine, file_literal, new_connection, read_sql
from ioclake.storage.table import Table
from ioclake.storage.warehouse import Warehouse, fingerprint, version_of

CATALOG = "catalog.duckdb"
CATALOG_RECORD = "commits/catalog.json"


class CatalogRecord(msgspec.Struct):
    sha256: list[str] = []
    """Of the catalog. While it is being replaced, of the old and the new."""
    published: str = ""
    """A fingerprint of the files that it shows."""
    source: str = ""
    """A fingerprint of all that it was made from."""


def connect(home: str | os.PathLike[str] | None = None) -> duckdb.DuckDBPyConnection:
    """Open a warehouse for queries.

    `home` is a folder or `s3://bucket/prefix`, by default `IOCLAKE_HOME`. The connection is in memory, takes no lock,
    and sees the warehouse as it was at this call. Raises `IoclakeError` where there is no warehouse.
    """
    with environment_kept():
        settings = load_settings()
        return commented_views(Warehouse.open(settings.home if home is None else os.fspath(home)), settings)


def open_views(
    warehouse: Warehouse, settings: Settings, only: Sequence[str] | None = None, files: Files | None = None
) -> Connection:
    """A connection with every view or, more quickly, `only` these and what they use; by default on published files."""
    connection = new_connection()
    warehouse.store.attach(connection)
    with explained_errors():
        _declare(connection, warehouse, settings, only, files)
    return connection


def commented_views(warehouse: Warehouse, settings: Settings) -> Connection:
    """Every view, with the comments that people read."""
    connection, files = new_connection(), warehouse.published()
    warehouse.store.attach(connection)
    with explained_errors():
        declare_empty(connection, [home_macro(warehouse.store), *_constants(connection, warehouse, settings, files)])
        fill(connection, _selects(connection, warehouse, files, warehouse.cache()))
    return connection


@contextmanager
def working_views(
    warehouse: Warehouse, settings: Settings, only: Sequence[str], files: Files | None = None
) -> Iterator[Connection]:
    """Views for work on whole tables, in bounded memory: what does not fit goes to a scratch folder."""
    with warehouse.store.scratch.folder() as spill, open_views(warehouse, settings, only, files) as connection:
        # Each thread needs memory of its own that cannot spill.
        confine(connection, settings.memory_mb, threads=settings.memory_mb // 250, spill=spill)
        with explained_errors():
            yield connection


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
            raise _unreadable(error) from error
        raise


def _unreadable(error: duckdb.Error) -> IoclakeError:
    cause = str(error).partition("\n")[0]
    return IoclakeError(
        f"DuckDB cannot read or write a file ({cause}). If it is one of the tables, "
        "try again, then run `ioclake verify --repair` or `ioclake rebuild`."
    )


def write_catalog(warehouse: Warehouse, settings: Settings, *, force: bool = False) -> None:
    """Unless the catalog file is current, build it aside and swap it in. A reader that has the old one keeps it."""
    store, settings = warehouse.store, lifetimes.shared(settings)
    warehouse.upgrade()
    materialize(warehouse, settings)
    with store.lock("catalog"):
        files, before = warehouse.published(), warehouse.read_if_sound(CATALOG_RECORD, CatalogRecord) or CatalogRecord()
        declared = [
            (one.comment, {} if isinstance(one, Macro) else one.comments, _definition(one)) for one in DECLARATIONS
        ]
        ceilings = gate.ceilings_macro(settings)
        source = fingerprint(files, warehouse.cache(), store.location, warehouse.marker, declared, ceilings)
        with suppress(FileNotFoundError):
            if not force and (source, [_sha256(store.read(CATALOG))]) == (before.source, before.sha256):
                return
        # Their rows become part of the SQL.
        warehouse.check(key for log in (lifetimes.LIFETIMES, WATCH_LOG) for key in files.get(log.name, ()))
        data = _catalog_file(warehouse, settings, files)
        warehouse.commit(CATALOG_RECORD, replace(before, sha256=[*before.sha256, _sha256(data)]))
        store.write(CATALOG, data)
        warehouse.commit(CATALOG_RECORD, CatalogRecord([_sha256(data)], fingerprint(files), source))


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _catalog_file(warehouse: Warehouse, settings: Settings, files: Files) -> bytes:
    with new_connection() as connection, explained_errors():
        warehouse.store.attach(connection)
        constants = _constants(connection, warehouse, settings, files)
        return catalog_file(
            warehouse.store, connection, constants, _selects(connection, warehouse, files, warehouse.cache())
        )


def materialize(warehouse: Warehouse, settings: Settings) -> None:
    """Store the rows of each materialized view whose tables have changed."""
    with warehouse.store.lock("cache"):
        files, before, views = warehouse.published(), warehouse.cache(), {}
        for view in DECLARATIONS:
            if isinstance(view, View) and view.materialized:
                name = source_fingerprint(view.name, files)
                if name not in before.views:
                    check_sources(warehouse, [view.name], files)
                    with working_views(warehouse, settings, [view.name], files) as connection:
                        connection.execute("SET preserve_insertion_order = true")
                        views[name] = warehouse.put_query(connection, view, view.sql)
                else:
                    views[name] = before.views[name]
        if views != before.views:
            warehouse.commit(CACHE, replace(before, views=views))


def source_fingerprint(view: str, files: Files) -> str:
    """Changes with the SQL and the files behind a view."""
    return fingerprint([(_definition(one), files.get(one.name, [])) for one in _needed([view])])


def check_sources(warehouse: Warehouse, views: Sequence[str], files: Files) -> None:
    """Raises DamagedFile unless every file that these views read is intact."""
    needed, stored = _plan(views, files, warehouse.cache())
    names = [lifetimes.LIFETIMES.name, *(one.name for one in needed)]
    warehouse.check([*stored.values(), *(key for name in names for key in files.get(name, ()))])


def statements(warehouse: Warehouse, settings: Settings) -> list[str]:
    """The SQL that makes the views in any DuckDB."""
    with new_connection() as connection:
        warehouse.store.attach(connection)
        done = _declare(connection, warehouse, settings)
    return [statement.replace(f" {DEFERRED} AS", " AS", 1) for statement in done]


def _declare(
    connection: Connection,
    warehouse: Warehouse,
    settings: Settings,
    only: Sequence[str] | None = None,
    files: Files | None = None,
) -> list[str]:
    """Make the views and macros. Returns the statements that did."""
    files, cache = warehouse.published() if files is None else files, warehouse.cache()
    done = [home_macro(warehouse.store), *_constants(connection, warehouse, settings, files)]
    connection.execute("\n".join(done))
    needed, stored = _plan(only, files, cache)
    for one in needed:
        select = _select(connection, warehouse, one, files, cache, stored)
        done.append(one.sql if isinstance(one, Macro) else create_view(one.name, select or definition(one)))
        connection.execute(done[-1])
    return done


def _constants(connection: Connection, warehouse: Warehouse, settings: Settings, files: Files) -> list[str]:
    stored_days = {}
    if keys := files.get(lifetimes.LIFETIMES.name):
        query = lifetimes.LATEST.format(scan(warehouse, lifetimes.LIFETIMES, keys))
        stored_days = dict(connection.execute(query).fetchall())
    return [
        f"CREATE MACRO _first_day() AS DATE '{warehouse.marker.first_day}';",
        f"CREATE MACRO _feeds() AS {list(FEEDS)};",
        f"CREATE MACRO _window_days() AS {WINDOW_DAYS};",
        lifetimes.macro(stored_days | lifetimes.own(settings)),
        gate.ceilings_macro(settings),
        read_sql(__file__, "prelude"),
    ]


def _selects(connection: Connection, warehouse: Warehouse, files: Files, cache: Cache) -> Iterator[tuple[str, str]]:
    """The present SELECT of each view that varies. Each must be in force before the next is taken."""
    stored = _plan(None, files, cache)[1]
    for one in DECLARATIONS:
        if select := _select(connection, warehouse, one, files, cache, stored):
            yield one.name, select


def _select(
    connection: Connection, warehouse: Warehouse, one: Declaration, files: Files, cache: Cache, stored: dict[str, str]
) -> str | None:
    """What a view selects in this warehouse, where that is not just its declaration."""
    if isinstance(one, Table):
        return scan(warehouse, one, files[one.name], cache) if files.get(one.name) else None
    if one.name in stored:
        return f"FROM {_read_parquet(warehouse, [stored[one.name]])}"
    return one.from_state(connection) if isinstance(one, View) and one.from_state else None


def scan(warehouse: Warehouse, table: Table, keys: Iterable[str], cache: Cache | None = None) -> str:
    """A SELECT of the rows of these files of a table. A column that an older file lacks is NULL."""
    versions: dict[str, list[str]] = {}
    for key in (cache or warehouse.cache()).packed(keys):
        versions.setdefault(version_of(key), []).append(key)
    if not versions:
        return table.empty_select
    sources = [_read_parquet(warehouse, some) for some in versions.values()]
    stored = [(f'"{table.stored_as.get(name, name)}"', name, type_) for name, type_, _ in table.columns]
    if current := versions.keys() == {table.version}:
        (source,) = sources
    else:
        # Not union_by_name, which opens every file.
        declared = ", ".join(f"NULL::{type_.replace('JSON', 'VARCHAR')} AS {column}" for column, _, type_ in stored)
        source = f"({' UNION ALL BY NAME FROM '.join([f'SELECT {declared} WHERE false', *sources])})"
    # Arrow writes JSON as plain text.
    columns = ", ".join(
        f'{column}{f"::{type_}" * ("JSON" in type_ or not current)} AS "{name}"' for column, name, type_ in stored
    )
    return f"SELECT {columns} FROM {source}"


def _read_parquet(warehouse: Warehouse, keys: Iterable[str]) -> str:
    files = ", ".join(file_literal(warehouse.store.address(key)) for key in keys)
    # The files hold their partition columns too. Parsing paths would let a home such as /data/kind=x override a column.
    return f"read_parquet([{files}], hive_partitioning = false)"


def _definition(declaration: Declaration) -> str:
    return declaration.version if isinstance(declaration, Table) else declaration.sql


def _plan(only: Sequence[str] | None, files: Files, cache: Cache) -> tuple[list[Declaration], dict[str, str]]:
    """What to declare, and the file of each materialized view among it that is up to date."""
    stored = {
        one.name: key
        for one in (DECLARATIONS if only is None else _needed(only))
        if isinstance(one, View) and one.materialized and (key := cache.views.get(source_fingerprint(one.name, files)))
    }
    if only is None:
        return DECLARATIONS, stored
    needed = _needed(only, stored)
    return needed, {one.name: stored[one.name] for one in needed if one.name in stored}


def _needed(names: Sequence[str], stored: Container[str] = ()) -> list[Declaration]:
    wanted = set(names)
    for declaration in reversed(DECLARATIONS):
        if declaration.name in wanted and declaration.name not in stored and not isinstance(declaration, Table):
            wanted.update(_words(declaration.sql))
    return [declaration for declaration in DECLARATIONS if declaration.name in wanted]


@functools.cache
def _words(sql: str) -> frozenset[str]:
    """The names that it may use. `table.column` names no table `column`, and only an internal name is ever quoted."""
    return frozenset(re.findall(r"(?<![\w.'])\w+|(?<=')_\w+", re.sub("--.*", "", sql)))
