"""`ioclake export`."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from ioclake.observables.kinds import KINDS
from ioclake.settings import Settings, load_settings
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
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


def _words(options: list[str] | None) -> list[str]:
    return [word.strip() for option in options or () for word in option.lower().split(",")]


def finish_with_exports(warehouse: Warehouse, settings: Settings, damage: list[str]) -> None:
    """No asset has run, so nothing else would bring the exports up to date."""
    from ioclake.exports import refresh_exports

    for sentence in dict.fromkeys(damage):
        note(f"Error: {sentence}")
    for name in refresh_exports(warehouse, settings):
        note(f"Refreshed the export {name}.")
    raise typer.Exit(int(bool(damage)))
