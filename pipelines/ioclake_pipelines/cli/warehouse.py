"""How a command opens the warehouse, and how it ends after changing it."""

from collections.abc import Iterable

import typer

from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.publish.gate import bring_up_to_date, ready_to_read


def open_to_read(settings: Settings) -> Warehouse:
    return ready_to_read(Warehouse.open(settings.home), settings, note)


def open_to_write(settings: Settings) -> Warehouse:
    return bring_up_to_date(Warehouse.open(settings.home), settings, note)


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
    raise typer.Exit(int(bool(damage)))


def finish_feed_change(
    warehouse: Warehouse, settings: Settings, name: str | None, news: Iterable[str], problems: Iterable[str] = ()
) -> None:
    """Publish first, so that the news is told only once readers can see it."""
    from ioclake_pipelines.other_feeds.overview import unresolved_markings
    from ioclake_pipelines.publish.indicators import publish_catalog

    damage = publish_catalog(warehouse, settings)
    for line in [*news, *unresolved_markings(warehouse, settings, name)]:
        note(line)
    finish_with_exports(warehouse, settings, [*problems, *damage])
