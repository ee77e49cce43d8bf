"""The one gate before any use of a warehouse: what an earlier ioclake wrote is brought up to date first."""

from collections.abc import Callable

from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse


def bring_up_to_date(warehouse: Warehouse, settings: Settings, say: Callable[[str], object]) -> Warehouse:
    """For whoever is about to write."""
    warehouse.upgrade()
    return warehouse
