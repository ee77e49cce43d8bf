"""`ioclake run`."""

from datetime import date
from typing import Annotated

import typer

from ioclake.settings import Settings, load_settings
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.cli.options import day_option

app = typer.Typer()


@app.command()
def run(
    first: Annotated[date | None, day_option("--from", "First day. Default: 90 days ago.")] = None,
    last: Annotated[date | None, day_option("--to", "Last day. Default: yesterday, UTC.")] = None,
    no_enrich: Annotated[bool, typer.Option("--no-enrich", help="Spend no quota.")] = False,
    refetch: Annotated[bool, typer.Option("--refetch", help="Download held days too, as new revisions.")] = False,
) -> None:
    """Load every day not yet loaded, enrich, and publish.

    \b
    Examples:
      ioclake run
      ioclake run --from 2026-11-01 --to 2026-11-07 --no-enrich
      ioclake run --from 2026-11-03 --to 2026-11-03 --refetch
    """
    load_and_enrich(load_settings(), first, last, enrich=not no_enrich, refetch=refetch)


def load_and_enrich(
    settings: Settings,
    first: date | None = None,
    last: date | None = None,
    *,
    enrich: bool = True,
    refetch: bool = False,
) -> None:
    from ioclake_pipelines.cli.runs import running
    from ioclake_pipelines.feeds.gaps import check_range
    from ioclake_pipelines.steps.sequences import daily_run

    for line in check_range(first, last):
        note(line)
    with running("run", settings, feeds=True, queries=enrich) as command:
        daily_run(command, first, last, enrich=enrich, refetch=refetch)
