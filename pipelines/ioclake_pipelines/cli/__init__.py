"""The `ioclake` command. Heavy imports, Dagster above all, stay inside the commands that need them."""

import gc
import io
import sys
from typing import Annotated

import typer

from ioclake.catalog.views import explained_errors
from ioclake.errors import IoclakeError
from ioclake_pipelines.cli import (
    admin,
    brief,
    demo,
    enrich,
    export,
    feed,
    hunt,
    imports,
    ingest,
    query,
    repair,
    suppress,
    watch,
)
from ioclake_pipelines.cli.console import note

app = typer.Typer(
    help="Keep a threat-intelligence feed as Parquet, enrich it on a budget, and query it with DuckDB.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they can show local variables, and with them the key
    rich_markup_mode=None,
)
for commands in (demo, ingest, imports, feed, enrich, watch, query, hunt, export, brief, suppress, admin, repair):
    app.add_typer(commands.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"ioclake {version('ioclake')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Options of the program itself."""


def main() -> None:
    gc.set_threshold(50_000)  # the default walks the records of every day again and again
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # whatever the locale: feeds are not ASCII
    try:
        with explained_errors():
            app(prog_name="ioclake")
    except IoclakeError as error:
        note(f"Error: {error}")
        sys.exit(error.exit_status)
    except OSError as error:
        note(f"Error: {error}")
        sys.exit(1)
