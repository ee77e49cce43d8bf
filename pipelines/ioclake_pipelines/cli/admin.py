"""Commands for whoever keeps the warehouse."""

from enum import StrEnum
from typing import Annotated

import msgspec
import typer

from ioclake.settings import load_settings
from ioclake.text import printable
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.cli.options import PortOption
from ioclake_pipelines.cli.warehouse import open_to_read

app = typer.Typer()


class StatusFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


@app.command()
def status(format: Annotated[StatusFormat, typer.Option(help="json is one object.")] = StatusFormat.TABLE) -> None:
    """Say whether a person is needed, and exit with 1 if so. Then show coverage, budgets, backlog and disk use.

    \b
    Examples:
      ioclake status
      ioclake status --format json
    """
    from ioclake_pipelines.operations.status import describe, read_status

    settings = load_settings()
    found = read_status(open_to_read(settings), settings)
    if format == StatusFormat.JSON:
        print(msgspec.json.format(msgspec.json.encode(found)).decode())
    else:
        print(*map(printable, describe(found)), sep="\n")
    raise typer.Exit(int(found.person_needed))


@app.command()
def doctor() -> None:
    """Test the settings and each assumption about the service. Run it first with a real key.

    It asks for three packages and sends four queries, which count against today's budgets.

    \b
    Example:
      ioclake doctor
    """
    from ioclake_pipelines.demo.service import simulated_for_demo
    from ioclake_pipelines.operations.doctor import Level, examine

    levels = set()
    with simulated_for_demo(load_settings()) as settings:
        for finding in examine(settings):
            levels.add(finding.level)
            first, *rest = map(printable, finding.text.split("\n"))
            print(f"{finding.level:<5} {first}", *(f"      {line}" for line in rest), sep="\n", flush=True)
    raise typer.Exit(2 if Level.SETUP in levels else int(Level.FAIL in levels))


@app.command()
def ui(port: PortOption = 3000) -> None:
    """Start Dagster's web server and daemon. They keep the warehouse up to date until Ctrl-C or SIGTERM.

    \b
    Example:
      ioclake ui --port 3001
    """
    from ioclake_pipelines.demo.service import simulated_for_demo
    from ioclake_pipelines.ui.server import serve

    with simulated_for_demo(load_settings()) as settings:
        serve(settings, port, note)
