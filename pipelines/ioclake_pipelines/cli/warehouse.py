"""How a command opens the warehouse, and how it ends after changing it."""

from collections.abc import Iterable

import typer
from msgspec.structs import replace

from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.publish.gate import bring_up_to_date, ready_to_read


def open_to_read(settings: Settings) -> Warehouse:
    return ready_to_read(Warehouse.open(settings.home), settings, note)


def open_to_write(settings: Settings) -> Warehouse:
    warehouse = bring_up_to_date(Warehouse.open(settings.home), settings, note)
    warehouse.damage.clear()  # an upgrade has told of its own
    return warehouse


def open_or_create(settings: Settings) -> Warehouse:
    from ioclake_pipelines.operations.preflight import check_settings

    check_settings(settings)
    note(f"Writing to {Warehouse.create(settings.home).store.location}")
    return open_to_write(settings)


def finish_with_exports(warehouse: Warehouse, settings: Settings, damage: list[str]) -> None:
    """No asset has run, so nothing else would bring the exports up to date."""
    from ioclake.exports import refresh_exports

    for sentence in dict.fromkeys(damage):
        note(f"Error: {sentence}")
    for name in refresh_exports(warehouse, settings):
        note(f"Refreshed the export {name}.")
    if damage:
        raise typer.Exit(1)


def finish(
    warehouse: Warehouse, settings: Settings, news: Iterable[str], problems: Iterable[str] = (), *, exports: bool = True
) -> None:
    """End a command that recorded something. Any damage that it met on the way is told, and makes its status 1.

    The news is read after publishing, so that it is told only once readers can see it.
    """
    from ioclake_pipelines.publish.indicators import publish_catalog

    publish_catalog(warehouse, settings)
    for line in news:
        note(line)
    finish_with_exports(
        warehouse, settings if exports else replace(settings, exports=()), [*problems, *warehouse.damage]
    )
