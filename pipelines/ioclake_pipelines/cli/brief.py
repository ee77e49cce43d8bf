"""`ioclake report`."""

from pathlib import Path
from typing import Annotated

import typer

from ioclake.settings import load_settings
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.cli.warehouse import open_to_read

app = typer.Typer()


@app.command()
def report(out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write or replace.")]) -> None:
    """Write the daily brief: one page, which needs no network.

    It opens with what was seen in our own logs and what is watched. Then come indicators by day, feed coverage,
    families, techniques, hosts and networks, budget and backlog.

    \b
    Example:
      ioclake report --out brief.html
    """
    from ioclake.brief.page import write_brief

    settings = load_settings()
    warehouse = open_to_read(settings)
    write_brief(warehouse, settings, out)
    note(f"Wrote the brief to {out}.")
