"""Commands that check, repair and rebuild the tables."""

from collections.abc import Collection
from typing import Annotated, NoReturn

import typer

from ioclake.errors import UsageError
from ioclake.settings import load_settings
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.cli.console import note, showing_progress
from ioclake_pipelines.cli.warehouse import finish_with_exports, open_to_read, open_to_write

app = typer.Typer()


@app.command()
def rebuild(
    catalog_only: Annotated[
        bool, typer.Option("--catalog-only", help="Only renew catalog.duckdb and tables/.")
    ] = False,
) -> None:
    """Rebuild every table and the catalog from raw/, offline. Names any file that is damaged.

    \b
    Examples:
      ioclake rebuild
      ioclake rebuild --catalog-only    # after moving the warehouse
    """
    from ioclake.curation.lifetimes import record_lifetimes
    from ioclake_pipelines.feeds.property_names import record_names
    from ioclake_pipelines.publish import repair
    from ioclake_pipelines.publish.indicators import publish_catalog

    settings = load_settings()
    warehouse = open_to_write(settings)
    note(f"Writing to {warehouse.store.location}")
    for sentence in record_lifetimes(warehouse, settings) + record_names(warehouse, settings):
        note(sentence)
    if catalog_only:
        _exit_with(publish_catalog(warehouse, settings))
    with showing_progress("Rebuilding") as on_progress:
        damage, records = repair.rebuild(warehouse, settings, on_progress)
    for record in records:
        if record.problem:
            note(f"{record.feed} {record.day} is not loaded: {record.problem}")
    note(f"{sum(bool(record.revision) for record in records)} of {len(records)} packages are loaded.")
    finish_with_exports(warehouse, settings, damage)


@app.command()
def upgrade() -> None:
    """Bring up to date, offline, a warehouse that an earlier ioclake wrote. Any command that writes does so too.

    \b
    Examples:
      ioclake upgrade
    """
    from ioclake_pipelines.publish.gate import needs_upgrade
    from ioclake_pipelines.publish.indicators import publish_catalog

    settings = load_settings()
    if not needs_upgrade(Warehouse.open(settings.home)):
        note("The warehouse needs no upgrade.")
    warehouse = open_to_write(settings)
    finish_with_exports(warehouse, settings, publish_catalog(warehouse, settings))


@app.command()
def verify(
    repair: Annotated[bool, typer.Option("--repair", help="Repair what is damaged, offline.")] = False,
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="With --repair: stop reporting raw files that cannot be had again.")
    ] = False,
) -> None:
    """Check every raw file, table and record against its checksum. Exits 1 if any is damaged or missing.

    \b
    Examples:
      ioclake verify
      ioclake verify --repair
    """
    from ioclake_pipelines.publish import repair as repairing
    from ioclake_pipelines.publish import verify as verifying
    from ioclake_pipelines.publish.days import describe_repaired

    if accept_loss and not repair:
        raise UsageError("--accept-loss goes with --repair, which first repairs what it can.")
    settings = load_settings()
    warehouse = open_to_read(settings)
    with showing_progress("Verifying") as on_progress:
        count, found = verifying.verify(warehouse, on_progress)
    note(f"Checked {counted(count, 'file')}: {f'{len(found):,} damaged or missing' if found else 'all are intact'}.")
    if not repair:
        _exit_with(found.values())
    note(f"Writing to {warehouse.store.location}")
    left = repairing.repair(warehouse, settings, found)
    for sentence in describe_repaired(found, left):
        note(sentence)
    if accept_loss:
        given_up, left = left, verifying.confirm(warehouse, left, accept=True)
        for key in given_up.keys() - left.keys():
            note(f"{key} is given up. Any tables made from it stay.")
    finish_with_exports(warehouse, settings, list(left.values()))


def _exit_with(damage: Collection[str]) -> NoReturn:
    for sentence in damage:
        note(f"Error: {sentence}")
    raise typer.Exit(int(bool(damage)))
