"""`ioclake hunt`."""

from datetime import date
from functools import partial
from typing import Annotated

import typer

from ioclake.formatting import Format
from ioclake.settings import load_settings
from ioclake.text import counted
from ioclake_pipelines.cli.console import note, print_rows, progress_bar
from ioclake_pipelines.cli.options import EncodingOption, FormatOption, day_option
from ioclake_pipelines.cli.warehouse import finish, open_to_read, open_to_write

app = typer.Typer()


@app.command()
def hunt(
    files: Annotated[
        list[str], typer.Argument(help="Logs, folders or globs, or - for standard input.", metavar="FILE...")
    ],
    format: FormatOption = Format.TABLE,
    hosts: Annotated[bool, typer.Option("--hosts", help="List the URLs on each host that the logs name.")] = False,
    active: Annotated[bool, typer.Option("--active", help="Only hits that are active now.")] = False,
    new_since: Annotated[
        date | None, day_option("--new-since", "Only indicators first listed on DAY or later.")
    ] = None,
    summary: Annotated[bool, typer.Option("--summary", help="A row an indicator: events, clients and times.")] = False,
    record: Annotated[bool, typer.Option("--record", help="Keep the hits in the view sightings.")] = False,
    encoding: EncodingOption = None,
    fail_on_hit: Annotated[bool, typer.Option("--fail-on-hit", help="Exit with status 1 if there is a hit.")] = False,
) -> None:
    """Match raw logs against all history, offline.

    Reads any text log, JSON, CSV, XML, mail, xlsx and Parquet; compressed with gzip, bzip2, xz or zstd, or in a ZIP.

    \b
    Examples:
      ioclake hunt access.log http.log.gz
      ioclake hunt /var/log/zeek --active --summary
      ioclake hunt 'proxy/*.zst' --new-since 2026-12-01 --record
      ioclake hunt export.xlsx --hosts --format csv > hits.csv
      journalctl | ioclake hunt - --fail-on-hit
    """
    from ioclake.files.paths import named_files, total_bytes
    from ioclake.hunt import recording
    from ioclake.hunt.search import COLUMNS, SUMMARY_COLUMNS, Options, hunting

    settings = load_settings()
    warehouse = open_to_write(settings) if record else open_to_read(settings)
    paths = named_files(files, warehouse.store.folder)
    with hunting(warehouse, settings, paths, Options(hosts, active, new_since, encoding)) as search:
        with progress_bar() as bar:
            reading = bar.add_task("Reading", total=total_bytes(paths) or None)
            records = search.prefilter(partial(bar.advance, reading))
            bar.update(reading, total=1, completed=1)
            matching = bar.add_task("Matching", total=records + 1)
            hits = search.match(partial(bar.advance, matching))
            bar.advance(matching)
        if hits or format != Format.TABLE:
            columns, rows = (SUMMARY_COLUMNS, search.by_indicator()) if summary else (COLUMNS, search.hits())
            print_rows(columns, rows, format)
        note(search.footer())
        new = recording.record(warehouse, search).new if record else 0
    if record:
        finish(warehouse, settings, [f"Recorded {counted(new, 'new sighting')}."], exports=False)
    if (hits and fail_on_hit) or search.logs.problems:
        raise typer.Exit(1)
