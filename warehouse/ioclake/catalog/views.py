"""The views over a warehouse's published files: in memory for `connect`, and in `catalog.duckdb` for plain DuckDB."""

import functools
import hashlib
import os
import re
import tempfile
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import msgspec
from msgspec.structs import replace

from ioclake.calendar import WINDOW_DAYS
from ioclake.catalog import DECLARATIONS, lifetimes
from ioclake.catalog.declaration import Declaration, Macro, View, sql_text
from ioclake.catalog.inlining import inline_public_macros
from ioclake.catalog.watches import WATCH_LOG
from ioclake.errors import IoclakeError
from ioclake.settings import Settings, environment_kept, load_settings
from ioclake.sources.feeds import FEEDS
from ioclake.storage.commits import CACHE, Cache, Files
from ioclake.storage.engine import Connection, confine, file_literal, literal, new_connection, read_sql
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
        connection = open_views(Warehouse.open(settings.home if home is None else os.fspath(home)), settings)
    add_comments(connection)
    return connection


def open_views(
    warehouse: Warehouse, settings: Settings, only: Sequence[str] | None = None, files: Files | None = None
) -> Connection:
    """A connection with every view or, more quickly, `only` these and what they use; by default on published files."""
    connection = new_connection()
    warehouse.store.attach(connection)
    _execute(connection, _statements(connection, warehouse, settings, only, files))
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
        source = fingerprint(files, warehouse.cache(), store.location, warehouse.marker, declared)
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
    # Not built in the scratch folder: DuckDB cannot write a database whose path holds a question mark.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, CATALOG)
        with new_connection() as connection:
            warehouse.store.attach(connection)
            # DuckDB 1.4 cannot open 2.0's format. One before 1.3 stores a lambda in a form that 2.0 warns of.
            connection.execute(f"ATTACH {literal(str(path))} AS built (STORAGE_VERSION 'v1.3.0'); USE built")
            connection.begin()
            _execute(connection, _statements(connection, warehouse, settings, files=files))
            inline_public_macros(connection)
            add_comments(connection)
            connection.commit()
            connection.execute("CHECKPOINT built")
        return path.read_bytes()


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
                        views[name] = warehouse.put_query(connection, view, _sql(view))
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
        return _execute(connection, _statements(connection, warehouse, settings))


def _statements(
    connection: Connection,
    warehouse: Warehouse,
    settings: Settings,
    only: Sequence[str] | None = None,
    files: Files | None = None,
) -> Iterator[str]:
    """Each statement must have run before the next is taken."""
    files = warehouse.published() if files is None else files
    yield f"CREATE MACRO _home() AS {literal(warehouse.store.location)};"
    yield f"CREATE MACRO _first_day() AS DATE '{warehouse.marker.first_day}';"
    yield f"CREATE MACRO _feeds() AS {list(FEEDS)};"
    yield f"CREATE MACRO _window_days() AS {WINDOW_DAYS};"
    cache = warehouse.cache()
    stored_days = {}
    if keys := files.get(lifetimes.LIFETIMES.name):
        query = lifetimes.LATEST.format(scan(warehouse, lifetimes.LIFETIMES, keys, cache))
        stored_days = dict(connection.execute(query).fetchall())
    yield lifetimes.macro(stored_days | lifetimes.own(settings))
    yield read_sql(__file__, "prelude")
    needed, stored = _plan(only, files, cache)
    for declaration in needed:
        match declaration:
            case View(name) if name in stored:
                yield f"CREATE VIEW {name} AS FROM {_read_parquet(warehouse, [stored[name]])};"
            case Table(name):
                yield f"CREATE VIEW {name} AS {scan(warehouse, declaration, files.get(name, ()), cache)};"
            case View(name, from_state=from_state):
                yield f"CREATE VIEW {name} AS\n{from_state(connection) if from_state else _sql(declaration)};"
            case Macro():
                yield _sql(declaration)


def add_comments(connection: Connection) -> None:
    comments, query = [], "SELECT table_name, list(column_name) FROM duckdb_columns() WHERE NOT internal GROUP BY ALL"
    columns = dict(connection.execute(query).fetchall())
    for declaration in DECLARATIONS:
        name, text = declaration.name, literal(declaration.comment)
        if isinstance(declaration, Macro):
            comments.append(f"COMMENT ON MACRO {'TABLE ' if declaration.returns_table else ''}{name} IS {text}")
            continue
        comments.append(f"COMMENT ON VIEW {name} IS {text}")
        notes = declaration.comments
        comments += [f'COMMENT ON COLUMN {name}."{column}" IS {literal(notes[column])}' for column in columns[name]]
    connection.execute(";".join(comments))


def _execute(connection: Connection, script: Iterable[str]) -> list[str]:
    done = []
    try:
        with explained_errors():
            for statement in script:
                connection.execute(statement)
                done.append(statement)
    except duckdb.BinderException as error:  # a column's name is damaged
        raise _unreadable(error) from error
    return done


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


def _sql(declaration: View | Macro) -> str:
    if isinstance(declaration, View) and declaration.from_state:
        return " ".join(declaration.uses)
    return declaration.generated or sql_text(declaration.name)


def _definition(declaration: Declaration) -> str:
    return declaration.version if isinstance(declaration, Table) else _sql(declaration)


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
            wanted.update(_words(_sql(declaration)))
    return [declaration for declaration in DECLARATIONS if declaration.name in wanted]


@functools.cache
def _words(sql: str) -> frozenset[str]:
    """The names that it may use. `table.column` names no table `column`, and only an internal name is ever quoted."""
    return frozenset(re.findall(r"(?<![\w.'])\w+|(?<=')_\w+", re.sub("--.*", "", sql)))
