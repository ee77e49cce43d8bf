"""The `ioclake` command. Heavy imports, Dagster above all, stay inside the commands that need them."""

import sys

import typer

from ioclake.errors import IoclakeError
from ioclake_pipelines.cli import demo, filling, handing_on, operating, querying
from ioclake_pipelines.cli.console import note

app = typer.Typer(
    help="Keep a threat-intelligence feed as Parquet, enrich it on a budget, and query it with DuckDB.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they can show local variables, and with them the key
    rich_markup_mode=None,
)
for commands in (demo, filling, querying, handing_on, operating):
    app.add_typer(commands.app)


def main() -> None:
    try:
        app(prog_name="ioclake")
    except IoclakeError as error:
        note(f"Error: {error}")
        sys.exit(error.exit_status)
    except OSError as error:
        note(f"Error: {error}")
        sys.exit(1)
