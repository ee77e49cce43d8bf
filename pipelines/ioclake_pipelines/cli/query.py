"""Commands that read the warehouse."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

import duckdb
import typer

from ioclake import catalog
from ioclake.engine import stream_rows
from ioclake.errors import IoclakeError, UsageError
from ioclake.output import Format, for_people, write_rows
from ioclake.settings import load_settings
from ioclake.text import detect_encoding
from ioclake.warehouse import Warehouse
from ioclake_pipelines.cli.console import note, progress_bar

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
            write_rows(columns, chain(first, stream_rows(connection)), format)
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise IoclakeError(f"The query failed. {error}") from error
        except duckdb.Error as error:
            raise UsageError(f"The query failed. {error}") from error
        except OverflowError as error:
            raise UsageError(f"A result is out of range ({error}). Cast it to VARCHAR.") from error


@app.command()
def lookup(
    values: Annotated[
        list[str] | None,
        typer.Argument(help="Hashes, URLs, domains or addresses, defanged or not.", metavar="VALUE..."),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show what is known about values, offline.

    With no VALUE, or with -, it looks up every value in the text on standard input.

    \b
    Examples:
      ioclake lookup 'hxxp://evil[.]example/a' 192.0.2.7
      ioclake lookup --format json < advisory.txt
    """
    from ioclake.lookup import VIEWS, look_up, pasted, typed
    from ioclake.lookup.cards import write_cards
    from ioclake.lookup.coverage import describe_coverage

    settings = load_settings()
    warehouse = Warehouse.open(settings.home)
    asked = [typed(value) for value in values or () if value != "-"]
    if not values or "-" in values:
        if sys.stdin.isatty():
            note("Paste the text, then press Ctrl-D.")
        asked += pasted(_standard_input())
    if not asked:
        raise UsageError("The text holds no file hash, URL, domain or IP address.")
    with catalog.open_views(warehouse, settings, VIEWS) as connection, catalog.explained_errors():
        answers = look_up(connection, asked)
        with _standard_output():
            if format == Format.TABLE:
                write_cards(answers, sys.stdout)
            else:
                write_rows(answers.columns, answers.rows, format)
        for text, verdict in answers.not_found.items():
            said = f" (no feed lists it, but the service's verdict is {verdict})" if verdict else ""
            note(f"Not found: {for_people(text)}{said}")
        if answers.not_found:
            note(describe_coverage(connection))


@app.command()
def hunt(
    files: Annotated[list[str], typer.Argument(help="Logs, or - for standard input.", metavar="FILE...")],
    format: FormatOption = Format.TABLE,
    hosts: Annotated[bool, typer.Option("--hosts", help="Also show listed URLs that share only the host.")] = False,
    fail_on_hit: Annotated[bool, typer.Option("--fail-on-hit", help="Exit with status 1 if there is a hit.")] = False,
) -> None:
    """Match raw logs against all history, offline.

    Reads Zeek, Suricata EVE, Squid, Sysmon as JSON, any CSV, TSV or JSON Lines, xlsx and plain text, gzipped too.

    \b
    Examples:
      ioclake hunt access.log http.log.gz
      ioclake hunt export.xlsx --hosts --format csv > hits.csv
      journalctl | ioclake hunt - --fail-on-hit
    """
    from ioclake.hunt import COLUMNS, hunting

    paths = list(dict.fromkeys(files))
    sizes = [_size(path) for path in paths]
    settings = load_settings()
    with hunting(Warehouse.open(settings.home), settings, paths, hosts=hosts) as search, catalog.explained_errors():
        with progress_bar() as bar:
            reading = bar.add_task("Reading", total=sum(sizes) or None)
            records = search.sift(partial(bar.advance, reading))
            bar.update(reading, total=1, completed=1)
            matching = bar.add_task("Matching", total=records + 1)
            hits = search.match(partial(bar.advance, matching))
            bar.advance(matching)
        if hits or format != Format.TABLE:
            with _standard_output():
                write_rows(COLUMNS, search.hits(), format)
        note(search.summary())
    if (hits and fail_on_hit) or any(source.problem for source in search.sources):
        raise typer.Exit(1)


def _size(path: str) -> int:
    if path == "-":
        return 0
    if Path(path).is_dir():
        raise UsageError(f"{path} is a folder. Name its files, as in {Path(path) / '*'}.")
    if not Path(path).exists():
        raise UsageError(f"There is no file {path}.")
    return Path(path).stat().st_size


def _standard_input() -> str:
    data = sys.stdin.buffer.read()
    try:
        return data.decode(detect_encoding(data))
    except UnicodeDecodeError:
        return data.decode("cp1252" if detect_encoding(data) == "utf-8" else detect_encoding(data), errors="replace")


@contextmanager
def _standard_output() -> Iterator[None]:
    """Stop writing quietly when the reader, such as `head`, has had enough."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
