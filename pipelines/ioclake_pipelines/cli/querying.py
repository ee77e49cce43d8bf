"""Commands that read the warehouse."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Annotated

import duckdb
import typer

from ioclake import catalog
from ioclake.errors import IoclakeError, UsageError
from ioclake.output import Format, write_rows
from ioclake.settings import load_settings
from ioclake.text import detect_encoding
from ioclake.warehouse import Warehouse

app = typer.Typer()

FormatOption = Annotated[
    Format, typer.Option("--format", help="table defangs URLs; csv and json (one array) carry the real values.")
]


@app.command()
def sql(
    query: Annotated[str | None, typer.Argument(help="DuckDB SQL, or - to read it from standard input.")] = None,
    format: FormatOption = Format.TABLE,
    views: Annotated[
        bool, typer.Option("--views", help="Print the SQL that makes the views in a DuckDB of your own.")
    ] = False,
) -> None:
    """Query the warehouse in SQL.

    \b
    Examples:
      ioclake sql "SHOW TABLES"
      ioclake sql "SELECT kind, count(*) FROM indicators WHERE active GROUP BY kind"
      ioclake sql "FROM lookup('hxxp://evil[.]example/a')" --format json
      ioclake sql --views > views.sql
    """
    if views == (query is not None):
        raise UsageError('Give either a query, such as "FROM indicators LIMIT 10", or --views.')
    settings = load_settings()
    warehouse = Warehouse.open(settings.home)
    if query is None:
        with _standard_output():
            print(*catalog.statements(warehouse, settings), sep="\n")
        return
    query = _standard_input() if query == "-" else query
    if re.search("[\ud800-\udfff]", query):
        raise UsageError("The query is not UTF-8 text.")
    with catalog.open_views(warehouse, settings) as connection, _standard_output():
        # Comments take a while to add, and only these show them.
        if re.search(r"(?i)duckdb_|information_schema|pg_|describe|show", query):
            catalog.add_comments(connection)
        try:
            if not connection.extract_statements(query):
                raise UsageError("The query is empty.")
            connection.execute(query)
            columns = [column[0] for column in connection.description or ()]
            first = connection.fetchmany(2048)  # so that most errors come before any output
            rest = chain.from_iterable(iter(lambda: connection.fetchmany(2048), []))
            write_rows(columns, chain(first, rest), format)
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise IoclakeError(f"The query failed. {error}") from error
        except duckdb.Error as error:
            raise UsageError(f"The query failed. {error}") from error
        except OverflowError as error:
            raise UsageError(f"A result is out of range ({error}). Cast it to VARCHAR.") from error


def _standard_input() -> str:
    data = sys.stdin.buffer.read()
    return data.decode(detect_encoding(data), errors="surrogateescape" if b"\0" not in data else "replace")


@contextmanager
def _standard_output() -> Iterator[None]:
    """Stop writing quietly when the reader, such as `head`, has had enough."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
