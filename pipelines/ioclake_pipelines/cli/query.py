"""Commands that read the warehouse."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from ioclake.catalog import views as catalog
from ioclake.errors import UsageError
from ioclake.formatting import Format, write_rows
from ioclake.lookup.own_sql import run_query
from ioclake.settings import load_settings
from ioclake_pipelines.cli.console import note, pasted_text, standard_input, standard_output
from ioclake_pipelines.cli.options import EncodingOption, FormatOption
from ioclake_pipelines.cli.warehouse import open_to_read

app = typer.Typer()


class LookupFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    MARKDOWN = "markdown"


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
    warehouse = open_to_read(settings)
    if query is None:
        with standard_output():
            print(*catalog.statements(warehouse, settings), sep="\n")
        return
    query = standard_input(encoding) if query == "-" else query
    with run_query(warehouse, settings, query) as (columns, rows), standard_output():
        write_rows(columns, rows, format)


@app.command()
def lookup(
    values: Annotated[
        list[str] | None,
        typer.Argument(help="Hashes, URLs, domains, addresses or ranges, defanged or not.", metavar="VALUE..."),
    ] = None,
    format: Annotated[
        LookupFormat,
        typer.Option(
            "--format",
            help="table defangs URLs; markdown defangs hosts too, for a ticket; csv and json carry the real values.",
        ),
    ] = LookupFormat.TABLE,
    encoding: EncodingOption = None,
    full: Annotated[bool, typer.Option("--full", help="Add each value's whole report and its neighbours.")] = False,
    depth: Annotated[
        int | None, typer.Option(min=1, max=2, help="How many links --full follows, which it implies. Default: 2.")
    ] = None,
) -> None:
    """Show what is known about values, offline.

    With no VALUE, or with -, it looks up every value in the text on standard input.

    \b
    Examples:
      ioclake lookup 'hxxp://evil[.]example/a' 192.0.2.7 203.0.113.0/24
      ioclake lookup --format json < advisory.txt
      ioclake lookup evil.example --full --format markdown
    """
    from ioclake.lookup.asking import read_questions
    from ioclake.lookup.rendering import as_markdown, as_text
    from ioclake.lookup.search import searching

    settings = load_settings()
    warehouse = open_to_read(settings)
    text = pasted_text(encoding) if not values or "-" in values else ""
    questions, errors = read_questions([value for value in values or () if value != "-"], text)
    if questions:
        depth = depth or (2 if full else 0)
        render = {LookupFormat.TABLE: as_text, LookupFormat.MARKDOWN: as_markdown}.get(format)
        with searching(warehouse, settings, questions, depth) as search, standard_output():
            if render:
                sys.stdout.writelines(render(search.cards()))
            else:
                write_rows(search.columns, search.rows(), Format(format))
        if search.notes:
            note("\n".join(search.notes))
    if errors or not questions:
        raise UsageError("\n".join(map(str, errors)) or "The text holds no file hash, URL, domain or IP address.")
