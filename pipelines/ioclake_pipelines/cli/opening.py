"""How a command opens the warehouse."""

from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.publish.gate import bring_up_to_date


def open_to_read(settings: Settings) -> Warehouse:
    return Warehouse.open(settings.home)


def open_to_write(settings: Settings) -> Warehouse:
    return bring_up_to_date(Warehouse.open(settings.home), settings, note)
