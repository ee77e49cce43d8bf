"""Commands that fill the warehouse."""

from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ioclake import days
from ioclake.errors import UsageError
from ioclake.output import Format, write_rows
from ioclake.records import DayRecord
from ioclake.settings import Settings, load_settings
from ioclake.values import Value, recognise
from ioclake.warehouse import Warehouse
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.cli.options import day_option

app = typer.Typer()

# A wrong base path answers 404 too, to feeds and to queries, which would then all be recorded as having no data.
_TOO_MANY_ABSENT = 28


class FeedName(StrEnum):
    HASH = "hash"
    URL = "url"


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
    from ioclake_pipelines import coverage
    from ioclake_pipelines.alerts import send_alert
    from ioclake_pipelines.cli.runs import dagster_runs
    from ioclake_pipelines.service.transport import ServiceUnusable

    _check_range(first, last)
    with dagster_runs(settings, feeds=True, queries=enrich) as runs:
        warehouse = runs.site.warehouse

        def in_range(records: list[DayRecord]) -> list[DayRecord]:
            return [record for record in records if (first or date.min) <= record.day <= (last or date.max)]

        if wanted := in_range(coverage.window(warehouse) if refetch else coverage.wanted(warehouse)):
            runs.load(wanted, refetch=refetch)
        window = in_range(coverage.window(warehouse))
        note(f"{len(window) - len(coverage.gaps(window))} of {len(window)} packages are loaded.")
        if len(window) >= _TOO_MANY_ABSENT and all(record.unpublished and not record.downloaded for record in window):
            runs.terminal.failure(ServiceUnusable("The service has none of these days. Check IOCLAKE_BASE_URL."))
        if enrich and not runs.terminal.halted:
            runs.enrich()
        else:
            runs.publish()
        if urgent := coverage.describe_urgent(window):
            note(f"Warning: {urgent}")
            send_alert(settings, urgent)


def _check_range(first: date | None, last: date | None) -> None:
    newest, oldest = days.yesterday(), days.window_start()
    if first and first > newest:
        raise UsageError(f"{first} is in the future, or not over yet. The newest package is that of {newest} (UTC).")
    if first and last and first > last:
        raise UsageError(f"--from {first} is after --to {last}.")
    if last and last > newest:
        note(f"Days after {newest} (UTC) are in the future, or not over yet, so they have no package.")
    if min(first or oldest, last or oldest) < oldest:
        note(
            f"Days before {oldest} have expired: the service keeps {days.WINDOW_DAYS} days. "
            "`ioclake import` loads older packages from disk."
        )


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A ZIP or JSON file of STIX.")],
    feed: Annotated[FeedName, typer.Option(help="The feed to file it under.")],
    day: Annotated[date, day_option("--date", "The day to file it under.")],
    replace: Annotated[bool, typer.Option("--replace", help="Supersede the package that is loaded.")] = False,
) -> None:
    """Load a package from disk as one day, of any age, and publish. Needs no service.

    \b
    Example:
      ioclake import url_20250301.zip --feed url --date 2025-03-01
    """
    if day > days.today():
        raise UsageError(f"{day} is in the future. Today is {days.today()} (UTC).")
    from ioclake_pipelines.cli.runs import dagster_runs

    with dagster_runs(load_settings(), day=day) as runs:
        warehouse = runs.site.warehouse
        before = warehouse.day(feed.value, day)
        if before.revision and not replace:
            raise UsageError(f"{feed} {day} is already loaded. Add --replace to supersede it; both stay in raw/.")
        runs.load([before], import_file=str(file.resolve()))
        if not runs.terminal.failures:
            record = warehouse.day(feed.value, day)
            note(f"{feed} {day}: {record.objects:,} objects, {record.listings:,} listings, {record.rejects:,} rejects.")
        runs.publish()


@app.command()
def enrich(
    values: Annotated[
        list[str] | None, typer.Argument(help="Hashes, URLs, domains or addresses to ask about now, even if answered.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be spent, and send nothing.")] = False,
) -> None:
    """Ask the service about the backlog, or about just these values.

    Either way it keeps within today's budget, and then publishes.

    \b
    Examples:
      ioclake enrich
      ioclake enrich --dry-run
      ioclake enrich evil.example 203.0.113.7
    """
    settings = load_settings()
    asked = [recognise(value) for value in values or ()]
    if dry_run:
        _dry_run(settings, asked)
        return
    if not asked:
        Warehouse.open(settings.home)  # with no warehouse there is no backlog, only a wrong IOCLAKE_HOME
    from ioclake_pipelines.cli.runs import dagster_runs

    with dagster_runs(settings, queries=True) as runs:
        runs.enrich(values or ())
        if asked:
            _show_standings(runs.site.warehouse, settings, asked)


def _dry_run(settings: Settings, asked: list[Value]) -> None:
    from ioclake.spending import account_today, spending
    from ioclake_pipelines.enrichment.planning import requested

    warehouse = Warehouse.open(settings.home)
    account = account_today(warehouse, settings)
    questions = set(requested(warehouse, settings, asked).values())
    rows = []
    for one in spending(warehouse, settings):
        would = min(one.backlog, one.available)
        if asked:
            wanted = sum(1 for question in questions if question and question.endpoint == one.endpoint)
            would = min(wanted, account.available(one.endpoint, requested=True))
        rows.append((one.endpoint, one.budget, one.spent, would, one.backlog, one.days_needed))
    write_rows(["endpoint", "budget", "spent_today", "would_spend", "backlog", "days_needed"], rows, Format.TABLE)
    note("Nothing was sent. New answers may add pivots, and retries count too.")


def _show_standings(warehouse: Warehouse, settings: Settings, asked: list[Value]) -> None:
    from ioclake.catalog import open_views
    from ioclake_pipelines.enrichment.planning import requested

    rows = []
    with open_views(warehouse, settings, ["_standings"]) as connection:
        for value, question in requested(warehouse, settings, asked).items():
            standing: tuple[str | None, ...] = ("skipped", None, None)
            if question:
                query = "SELECT enrichment, verdict, malware_family FROM _standings WHERE endpoint = ? AND value = ?"
                found = connection.execute(query, [question.endpoint, question.value]).fetchone()
                standing = found or ("pending", None, None)
            rows.append((value.kind, value.value, *standing))
    write_rows(["kind", "value", "enrichment", "verdict", "malware_family"], rows, Format.TABLE)
