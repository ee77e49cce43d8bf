"""How a command opens the warehouse."""

from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.cli.console import note
from ioclake_pipelines.publish.gate import bring_up_to_date, ready_to_read


def open_to_read(settings: Settings) -> Warehouse:
    return ready_to_read(Warehouse.open(settings.home), settings, note)


def open_to_write(settings: Settings) -> Warehouse:
    return bring_up_to_date(Warehouse.open(settings.home), settings, note)
