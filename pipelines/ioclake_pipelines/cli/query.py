"""Commands that read the warehouse."""

import re
import sys
from itertools import chain
from typing import Annotated

import duckdb
import typer

from ioclake.catalog import views as catalog
from ioclake.errors import IoclakeError, UsageError
from ioclake.formatting import Format, for_people, write_rows
from ioclake.settings import load_settings
from ioclake.storage.engine import stream_rows
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.cli.console import note, standard_input, standard_output
from ioclake_pipelines.cli.options import EncodingOption, FormatOption

app = typer.Typer()


@app.command()
def sql(
    query: Annotated[str | None, typer.Argument(help="DuckDB SQL, or - to read it from standard input.")] = None,
    format: FormatOption = Format.TABLE,
    views: Annotated[
        bool, typer.Option("--views", help="Print the SQL that makes the views in a DuckDB of your own.")
    ] = False,
    encoding: EncodingOption = None,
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
        with standard_output():
            print(*catalog.statements(warehouse, settings), sep="\n")
        return
    query = standard_input(encoding) if query == "-" else query
    if re.search("[\ud800-\udfff]", query):
        raise UsageError("The query is not UTF-8 text.")
    with catalog.open_views(warehouse, settings) as connection, standard_output():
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
    encoding: EncodingOption = None,
) -> None:
    """Show what is known about values, offline.

    With no VALUE, or with -, it looks up every value in the text on standard input.

    \b
    Examples:
      ioclake lookup 'hxxp://evil[.]example/a' 192.0.2.7
      ioclake lookup --format json < advisory.txt
    """
    from ioclake.lookup import VIEWS, look_up
    from ioclake.lookup.cards import write_cards
    from ioclake.lookup.coverage import describe_coverage
    from ioclake.observables.pasted import pasted, typed

    settings = load_settings()
    warehouse = Warehouse.open(settings.home)
    asked = [typed(value) for value in values or () if value != "-"]
    if not values or "-" in values:
        if sys.stdin.isatty():
            note("Paste the text, then press Ctrl-D.")
        asked += pasted(standard_input(encoding))
    if not asked:
        raise UsageError("The text holds no file hash, URL, domain or IP address.")
    with catalog.open_views(warehouse, settings, VIEWS) as connection, catalog.explained_errors():
        answers = look_up(connection, asked)
        with standard_output():
            if format == Format.TABLE:
                write_cards(answers, sys.stdout)
            else:
                write_rows(answers.columns, answers.rows, format)
        for text, verdict in answers.not_found.items():
            said = f" (no feed lists it, but the service's verdict is {verdict})" if verdict else ""
            note(f"Not found: {for_people(text)}{said}")
        if answers.not_found:
            note(describe_coverage(connection))
