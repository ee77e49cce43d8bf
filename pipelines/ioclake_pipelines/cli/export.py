"""Commands that hand intelligence on."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from ioclake.settings import load_settings
from ioclake.text import counted
from ioclake.values import KINDS
from ioclake.warehouse import Warehouse
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.cli.options import day_option

app = typer.Typer()


@app.command()
def export(
    format: Annotated[str, typer.Argument(metavar="FORMAT", help="stix, misp, zeek, csv or list.")],
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file to write or replace; for misp, the folder.")],
    kind: Annotated[
        list[str] | None, typer.Option("--kind", metavar="KIND", help=f"Only these kinds: {', '.join(KINDS)}.")
    ] = None,
    verdict: Annotated[
        list[str] | None,
        typer.Option(
            "--verdict",
            metavar="VERDICT",
            help="Only these verdicts: malicious, suspicious, benign, unknown, or none (the service has not answered).",
        ),
    ] = None,
    first: Annotated[date | None, day_option("--from", "Last listed on or after this day.")] = None,
    last: Annotated[date | None, day_option("--to", "Last listed on or before this day.")] = None,
) -> None:
    """Write the active indicators for another tool.

    What is unsafe to block is left out: the view `withheld` lists it, with the reason.

    \b
    Examples:
      ioclake export stix --out indicators.json
      ioclake export list --kind sha256 --out sha256.txt
      ioclake export zeek --kind url,domain --from 2026-01-01 --out ioclake.intel
      ioclake export misp --verdict malicious --out /srv/feeds/ioclake
    """
    from ioclake import exports

    filters = exports.Filters(_words(kind), _words(verdict), first or date.min, last or date.max)
    settings = load_settings()
    exported = exports.export(Warehouse.open(settings.home), settings, format.lower(), out, filters)
    note(f"Wrote {counted(exported.written, 'indicator')} to {out}.")
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in exported.withheld.items())
    note(f"Withheld {sum(exported.withheld.values()):,}: {reasons}." if reasons else "Withheld none.")
    if "unwritable" in exported.withheld:
        note(f"The unwritable values do not fit the {format} format. The stix and csv formats carry them.")


@app.command()
def report(out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write or replace.")]) -> None:
    """Write the daily brief: one page, which needs no network.

    It shows indicators by day, feed coverage, families, techniques, hosts and networks, budget and backlog.

    \b
    Example:
      ioclake report --out brief.html
    """
    from ioclake.brief import write_brief
    from ioclake.spending import spending

    settings = load_settings()
    warehouse = Warehouse.open(settings.home)
    write_brief(warehouse, settings, out, spending(warehouse, settings))
    note(f"Wrote the brief to {out}.")


def _words(options: list[str] | None) -> list[str]:
    return [word.strip() for option in options or () for word in option.lower().split(",")]
