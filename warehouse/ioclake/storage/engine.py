"""DuckDB, set up the same way everywhere."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from ioclake.storage.scratch import own_temporary_folder

Connection = duckdb.DuckDBPyConnection

_idle: list[Connection] = []
_parsed: dict[str, list[duckdb.Statement]] = {}


def new_connection() -> Connection:
    """An empty in-memory database that works in UTC and never downloads an extension."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute(f"SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false; {_own_spill()}")
    return connection


@contextmanager
def database() -> Iterator[Connection]:
    """The same for the length of a block. Starting DuckDB costs more than most queries, so it is wiped and kept."""
    try:
        instance = _idle.pop()
    except IndexError:
        instance = new_connection()
    try:
        with instance.cursor() as connection:
            yield connection
        run(instance, read_sql(__file__, "wipe"))
    except BaseException:
        instance.close()
        raise
    try:
        instance.execute(_own_spill())
        _idle.append(instance)
    except duckdb.NotImplementedException:  # it has spilled, and cannot change its folder any more
        instance.close()


def run(connection: Connection, script: str) -> None:
    """Execute SQL whose text seldom varies. A process parses it only once."""
    if script not in _parsed:
        _parsed[script] = connection.extract_statements(script)
    for statement in _parsed[script]:
        connection.execute(statement)


def _own_spill() -> str:
    """The default is in the working directory, shared by every process there and readable by all."""
    return f"SET temp_directory = {literal(str(own_temporary_folder() / f'spill-{uuid.uuid4().hex}'))}"


def read_sql(module_file: str, name: str) -> str:
    """The query `<name>.sql` that stands beside a module."""
    return Path(module_file).with_name(f"{name}.sql").read_text(encoding="utf-8")


def literal(text: str) -> str:
    """Text as an SQL string, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_literal(address: str) -> str:
    """One file's name, for a reader that would take `*`, `?` and `[` as a pattern."""
    return literal("".join(f"[{character}]" if character in "*?[" else character for character in address))


def parquet_rows(path: Path) -> str:
    """A query for the rows of one file, whatever its folders are called."""
    return f"FROM read_parquet({file_literal(str(path))}, hive_partitioning = false)"


def confine(connection: Connection, memory_mb: int, *, threads: int, spill: Path | None = None) -> None:
    """Bound the memory: what does not fit goes to disk, and rows keep only the order that a query asks for."""
    connection.execute(f"SET memory_limit = '{memory_mb}MB'; SET preserve_insertion_order = false")
    connection.execute(f"SET threads = {max(1, min(os.cpu_count() or 1, threads))}")
    if spill:
        connection.execute(f"SET temp_directory = {literal(str(spill))}")


def named_rows(connection: Connection) -> list[dict[str, Any]]:
    """The last query's rows, each by column."""
    columns = [column[0] for column in connection.description or ()]
    return [dict(zip(columns, row, strict=True)) for row in connection.fetchall()]


def stream_rows(connection: Connection) -> Iterator[tuple[Any, ...]]:
    """The rest of the last query's rows, without holding them all."""
    while rows := connection.fetchmany(8192):
        yield from rows
