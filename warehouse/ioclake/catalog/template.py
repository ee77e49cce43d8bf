"""The views and macros of an empty warehouse, with their comments, and how they come to show a real one.

Making them takes seconds, and pointing them at a warehouse's files a tenth of one. So `catalog.duckdb` and `connect()`
start from a template, which is made again only when a declaration changes.
"""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import duckdb
import msgspec

from ioclake.catalog import DECLARATIONS
from ioclake.catalog.declaration import Macro, View
from ioclake.catalog.inlining import inlined_macros, with_selects
from ioclake.storage import Store
from ioclake.storage.engine import Connection, literal, quoted
from ioclake.storage.table import Table
from ioclake.storage.warehouse import fingerprint

DEFERRED = "WITH (DEFER_BINDING)"
"""Such a view is not planned, and opens no file, until a query uses it. DuckDB 1.4 cannot read one."""

_KEY = "cache/catalog-template"
_VERSION = 2


class _Template(NamedTuple):
    database: bytes
    macros: list[str]
    selects: dict[str, str]
    """What each varying view selects while the warehouse is empty."""


_templates: dict[str, bytes] = {}


def home_macro(store: Store) -> str:
    return f"CREATE MACRO _home() AS {literal(store.location)};"


def create_view(name: str, select: str, options: str = DEFERRED) -> str:
    return f"CREATE OR REPLACE VIEW {name} {options} AS\n{select};"


def definition(view: Table | View) -> str:
    return view.empty_select if isinstance(view, Table) else view.sql


def _empty_like(connection: Connection, select: str) -> str:
    columns = (f"NULL::{type_} AS {quoted(name)}" for name, type_, *_ in connection.sql(select).description)
    return f"SELECT {', '.join(columns)} WHERE false"


def declared() -> str:
    """A fingerprint of all that the declarations put into a catalog."""
    return fingerprint(
        [
            (one.name, one.comment, one.sql if isinstance(one, Macro) else (definition(one), one.comments))
            for one in DECLARATIONS
        ]
    )


def _declare_empty(connection: Connection, constants: Sequence[str]) -> dict[str, str]:
    """Make everything, as for a warehouse with no rows. Returns the SELECT of each view that varies with the rows."""
    connection.execute("\n".join(constants))
    varying = {}
    for one in DECLARATIONS:
        if isinstance(one, Macro):
            connection.execute(one.sql)
        else:
            select = one.from_state(connection) if isinstance(one, View) and one.from_state else definition(one)
            if isinstance(one, View) and one.materialized:
                select = _empty_like(connection, select)  # so that the views on top of it are quickly planned
            if isinstance(one, Table) or one.materialized or one.from_state:
                varying[one.name] = select
                connection.execute(create_view(_holder(one.name), select, ""))
                select = f"FROM {_holder(one.name)}"
            if one.name not in varying or _holder(one.name) != one.name:
                connection.execute(create_view(one.name, select, ""))
            if not one.name.startswith("_"):
                _comment_view(connection, one)
    _comment_macros(connection)
    return varying


def copy_views(connection: Connection, database: Path) -> None:
    """Give the connection the views, macros and comments of a database file."""
    connection.execute(f"ATTACH {literal(str(database))} AS source (READ_ONLY)")
    connection.execute("COPY FROM DATABASE source TO memory (SCHEMA); DETACH source")


def declare_commented(
    store: Store, connection: Connection, constants: Sequence[str], selects: Iterable[tuple[str, str]]
) -> None:
    """Make every view and macro in the connection's memory. This writes nothing to the store."""
    with _copy_of(_template(store, connection, constants, keep=False)) as path:
        copy_views(connection, path)
    connection.execute(home_macro(store))
    for name, select in selects:
        connection.execute(create_view(_holder(name), select))


def catalog_file(
    store: Store, connection: Connection, constants: Sequence[str], selects: Iterable[tuple[str, str]]
) -> bytes:
    """A database with every view and macro, which any DuckDB from 1.4 on can open or attach."""
    template = _template(store, connection, constants, keep=True)
    with _copy_of(template) as path:
        with _editing(connection, path):
            connection.execute(home_macro(store))
            current = dict(template.selects)
            for name, select in selects:
                connection.execute(create_view(_holder(name), select, ""))
                current[name] = select
            for macro in template.macros:
                connection.execute(with_selects(macro, current))
            _comment_macros(connection)
        return path.read_bytes()


@contextmanager
def _copy_of(template: _Template) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "catalog.duckdb")).write_bytes(template.database)
        yield path


def _template(store: Store, connection: Connection, constants: Sequence[str], *, keep: bool) -> _Template:
    """From the store if it has the right one whole, else from this process's last, else made now."""
    name = fingerprint(declared(), constants, duckdb.__version__, _VERSION)

    def seal(data: bytes) -> bytes:
        return hashlib.sha256(name.encode() + data).digest()

    with suppress(FileNotFoundError):
        stored = store.read(_KEY)
        if stored[:32] == seal(stored[32:]):
            return msgspec.msgpack.decode(stored[32:], type=_Template)
    if name not in _templates:
        with tempfile.TemporaryDirectory() as folder:
            with _editing(connection, path := Path(folder, "template.duckdb")):
                varying = _declare_empty(connection, constants)
                macros = inlined_macros(connection, varying)
            _templates[name] = msgspec.msgpack.encode(_Template(path.read_bytes(), macros, varying))
    if keep:
        store.write(_KEY, seal(_templates[name]) + _templates[name])
    return msgspec.msgpack.decode(_templates[name], type=_Template)


@contextmanager
def _editing(connection: Connection, path: Path) -> Iterator[None]:
    """The path is not in the scratch folder, since DuckDB cannot write a database whose path holds a question mark."""
    # DuckDB 1.4 cannot open 2.0's format. One before 1.3 stores a lambda in a form that 2.0 warns of.
    connection.execute(f"ATTACH {literal(str(path))} AS built (STORAGE_VERSION 'v1.3.0', BLOCK_SIZE 16384); USE built")
    connection.begin()
    yield
    connection.commit()
    connection.execute("CHECKPOINT built; USE memory; DETACH built")


def _holder(name: str) -> str:
    """Replacing a view drops its comments, so a public one selects from another that can be replaced."""
    return name if name.startswith("_") else f"_rows_of_{name}"


def _comment_view(connection: Connection, view: Table | View) -> None:
    notes = view.comments
    columns = [row[1] for row in connection.execute(f"PRAGMA table_info({view.name})").fetchall()]
    comments = [f"COMMENT ON COLUMN {view.name}.{quoted(name)} IS {literal(notes[name])}" for name in columns]
    connection.execute(";".join([f"COMMENT ON VIEW {view.name} IS {literal(view.comment)}", *comments]))


def _comment_macros(connection: Connection) -> None:
    for one in DECLARATIONS:
        if isinstance(one, Macro) and not one.name.startswith("_"):
            connection.execute(f"COMMENT ON MACRO {'TABLE ' * one.returns_table}{one.name} IS {literal(one.comment)}")
