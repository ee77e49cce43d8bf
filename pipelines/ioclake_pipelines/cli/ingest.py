"""Commands that fill the warehouse."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from ioclake import calendar
from ioclake.errors import UsageError
from ioclake.settings import Settings, load_settings
from ioclake.sources.feeds import Feed
from ioclake.storage.day_records import DayRecord
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.cli.options import day_option

app = typer.Typer()

# A wrong base path answers 404 too, to feeds and to queries, which would then all be recorded as having no data.
_TOO_MANY_ABSENT = 28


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
    from ioclake_pipelines.cli.runs import dagster_runs
    from ioclake_pipelines.feeds import gaps
    from ioclake_pipelines.operations.alerts import send_alert
    from ioclake_pipelines.service.transport import ServiceUnusable

    _check_range(first, last)
    with dagster_runs(settings, feeds=True, queries=enrich) as runs:
        warehouse = runs.site.warehouse

        def in_range(records: list[DayRecord]) -> list[DayRecord]:
            return [record for record in records if (first or date.min) <= record.day <= (last or date.max)]

        if wanted := in_range(gaps.window(warehouse) if refetch else gaps.wanted(warehouse)):
            runs.load(wanted, refetch=refetch)
        window = in_range(gaps.window(warehouse))
        note(f"{len(window) - len(gaps.not_loaded(window))} of {len(window)} packages are loaded.")
        if len(window) >= _TOO_MANY_ABSENT and all(record.unpublished and not record.downloaded for record in window):
            runs.terminal.failure(ServiceUnusable("The service has none of these days. Check IOCLAKE_BASE_URL."))
        if enrich and not runs.terminal.halted:
            runs.enrich()
        else:
            runs.publish()
        if urgent := gaps.describe_urgent(window):
            note(f"Warning: {urgent}")
            send_alert(settings, urgent)


def _check_range(first: date | None, last: date | None) -> None:
    newest, oldest = calendar.yesterday(), calendar.window_start()
    if first and first > newest:
        raise UsageError(f"{first} is in the future, or not over yet. The newest package is that of {newest} (UTC).")
    if first and last and first > last:
        raise UsageError(f"--from {first} is after --to {last}.")
    if last and last > newest:
        note(f"Days after {newest} (UTC) are in the future, or not over yet, so they have no package.")
    if min(first or oldest, last or oldest) < oldest:
        note(
            f"Days before {oldest} have expired: the service keeps {calendar.WINDOW_DAYS} days. "
            "`ioclake import` loads older packages from disk."
        )


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A ZIP or JSON file of STIX.")],
    feed: Annotated[Feed, typer.Option(help="The feed to file it under.")],
    day: Annotated[date, day_option("--date", "The day to file it under.")],
    replace: Annotated[bool, typer.Option("--replace", help="Supersede the package that is loaded.")] = False,
) -> None:
    """Load a package from disk as one day, of any age, and publish. Needs no service.

    \b
    Example:
      ioclake import url_20250301.zip --feed url --date 2025-03-01
    """
    if day > calendar.today():
        raise UsageError(f"{day} is in the future. Today is {calendar.today()} (UTC).")
    from ioclake_pipelines.cli.runs import dagster_runs

    with dagster_runs(load_settings(), day=day) as runs:
        warehouse = runs.site.warehouse
        before = warehouse.day(feed, day)
        if before.revision and not replace:
            raise UsageError(f"{feed} {day} is already loaded. Add --replace to supersede it; both stay in raw/.")
        runs.load([before], import_file=str(file.resolve()))
        if not runs.terminal.failures:
            record = warehouse.day(feed, day)
            note(f"{feed} {day}: {record.objects:,} objects, {record.listings:,} listings, {record.rejects:,} rejects.")
        runs.publish()
