"""Commands that spend quota, or say where it goes."""

from typing import Annotated

import typer

from ioclake.formatting import Format, write_rows
from ioclake.observables.kinds import Value, recognise
from ioclake.settings import Settings, load_settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.cli.console import note

app = typer.Typer()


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
            _show_states(runs.site.warehouse, settings, asked)


def _dry_run(settings: Settings, asked: list[Value]) -> None:
    from ioclake.quota.spending import account_today, spending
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


def _show_states(warehouse: Warehouse, settings: Settings, asked: list[Value]) -> None:
    from ioclake.catalog.views import open_views
    from ioclake_pipelines.enrichment.planning import requested

    rows = []
    with open_views(warehouse, settings, ["_enrichment_state"]) as connection:
        for value, question in requested(warehouse, settings, asked).items():
            state: tuple[str | None, ...] = ("skipped", None, None)
            if question:
                query = (
                    "SELECT enrichment, verdict, malware_family FROM _enrichment_state WHERE endpoint = ? AND value = ?"
                )
                found = connection.execute(query, [question.endpoint, question.value]).fetchone()
                state = found or ("pending", None, None)
            rows.append((value.kind, value.value, *state))
    write_rows(["kind", "value", "enrichment", "verdict", "malware_family"], rows, Format.TABLE)
