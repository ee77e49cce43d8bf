"""`ioclake import`."""

from datetime import date
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ioclake.errors import UsageError
from ioclake.formatting import Format
from ioclake.settings import Settings, load_settings
from ioclake.sources.feeds import FEEDS
from ioclake.text import counted
from ioclake_pipelines.cli.console import note, print_rows
from ioclake_pipelines.cli.options import (
    ColumnOption,
    EncodingOption,
    ExportOption,
    FormatOption,
    LifetimeOption,
    TlpOption,
    day_option,
)
from ioclake_pipelines.cli.warehouse import finish, open_or_create

if TYPE_CHECKING:
    from ioclake_pipelines.other_feeds.imports import Offered

app = typer.Typer()
_SHOWN = "kind", "value", "valid_from", "family", "labels", "tlp"
_TABLE_ROWS = 1000


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(exists=True, help="STIX, MISP, a table, a list or a report; or a folder.")],
    feed: Annotated[str, typer.Option(help="The feed to add it to, which is made if it is new.", show_default=False)],
    day: Annotated[date | None, day_option("--date", "The day to file it under. Default: today.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be listed, and store nothing.")] = False,
    columns: ColumnOption = None,
    tlp: TlpOption = None,
    export: ExportOption = None,
    lifetime: LifetimeOption = None,
    replace: Annotated[bool, typer.Option("--replace", help="For hash and url: supersede the day's package.")] = False,
    encoding: EncodingOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Add a file to a feed, and publish. Needs no service. The feeds hash and url take only a day of STIX.

    \b
    Examples:
      ioclake import report.csv --feed acme-report --dry-run
      ioclake import report.csv --feed acme-report --tlp green --export
      ioclake import url_20250301.zip --feed url --date 2025-03-01
    """
    from ioclake_pipelines.other_feeds.imports import keep, offered
    from ioclake_pipelines.other_feeds.overview import unresolved_markings

    settings, terms = load_settings(), {"tlp": tlp, "export": export, "lifetime_days": lifetime}
    if feed in FEEDS:
        if day is None or file.is_dir() or columns or encoding or any(term is not None for term in terms.values()):
            raise UsageError(
                f"{feed} is one of the service's feeds: it takes a file of STIX with --date, and has no terms to set. "
                "Give anything else a feed of its own, as in `--feed acme-report`."
            )
        if not dry_run:
            _import_day(settings, file, feed, day, replace)
            return
    elif replace:
        raise UsageError(f"Each import adds to {feed}, so there is no --replace. `ioclake feed {feed}` shows --undo.")
    with offered(settings, file, feed, day, columns or (), encoding) as read:
        for line in read.reading.warnings:
            note(line)
        if dry_run:
            _show(read, format)
            return
        warehouse = open_or_create(settings)
        kept = keep(warehouse, settings, read, **terms)
    said = f"{counted(read.reading.listings, 'listing')}, {counted(read.reading.rejects, 'reject')}"
    news = [f"{feed} {read.day}: {said}." if kept.new else f"{feed} {read.day} has this file already: {said}."]
    if kept.others and any(term is not None for term in terms.values()):
        news.append("The terms are the whole feed's, so they hold for what it had before too.")
    news += [kept.feed.trust(), f"`ioclake feed {feed} --undo {kept.id}` takes this import out again."]
    finish(warehouse, settings, chain(news, unresolved_markings(warehouse, settings, feed)))


def _import_day(settings: Settings, file: Path, feed: str, day: date, replace: bool) -> None:
    from ioclake_pipelines.cli.runs import running
    from ioclake_pipelines.steps.sequences import import_package

    with running("import", settings) as command:
        import_package(command, file, feed, day, replace=replace)


def _show(read: "Offered", format: Format) -> None:
    count = read.reading.listings
    print_rows(_SHOWN, islice(read.rows(_SHOWN), _TABLE_ROWS if format == Format.TABLE else None), format)
    if format == Format.TABLE and count > _TABLE_ROWS:
        note(f"These are the first {_TABLE_ROWS:,}. --format csv shows all.")
    note(f"{read.feed} would gain {counted(count, 'listing')}. Nothing was stored.")
