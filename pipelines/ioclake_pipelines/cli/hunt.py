"""`ioclake hunt`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ioclake.catalog import views as catalog
from ioclake.errors import UsageError
from ioclake.formatting import Format, write_rows
from ioclake.settings import load_settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.cli.console import note, progress_bar, standard_output
from ioclake_pipelines.cli.options import FormatOption

app = typer.Typer()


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
            records = search.prefilter(partial(bar.advance, reading))
            bar.update(reading, total=1, completed=1)
            matching = bar.add_task("Matching", total=records + 1)
            hits = search.match(partial(bar.advance, matching))
            bar.advance(matching)
        if hits or format != Format.TABLE:
            with standard_output():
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
