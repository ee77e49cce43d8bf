"""Commands that check and remake the tables."""

from typing import Annotated

import typer

from ioclake.catalog.views import write_catalog
from ioclake.settings import load_settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.cli.console import note, progress_bar
from ioclake_pipelines.cli.export import finish_with_exports

app = typer.Typer()


@app.command()
def rebuild(
    catalog_only: Annotated[bool, typer.Option("--catalog-only", help="Only renew catalog.duckdb.")] = False,
) -> None:
    """Remake every table and the catalog from raw/, offline. Names any file that is damaged.

    \b
    Examples:
      ioclake rebuild
      ioclake rebuild --catalog-only    # after moving the warehouse
    """
    from ioclake_pipelines.publish import rebuild as rebuilding

    settings = load_settings()
    warehouse = Warehouse.open(settings.home)
    note(f"Writing to {warehouse.store.location}")
    if catalog_only:
        write_catalog(warehouse, settings)
        return
    with progress_bar() as progress:
        task = progress.add_task("Rebuilding", total=None)
        damage, records = rebuilding.rebuild(
            warehouse, settings, lambda done, total: progress.update(task, completed=done, total=total)
        )
    for record in records:
        if record.problem:
            note(f"{record.feed} {record.day} is not loaded: {record.problem}")
    note(f"{sum(bool(record.revision) for record in records)} of {len(records)} packages are loaded.")
    finish_with_exports(warehouse, settings, damage)
