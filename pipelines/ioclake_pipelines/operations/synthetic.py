"""Keeping the demo's synthetic data and real data apart."""

from ioclake.errors import UsageError
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse

DEMO_KEY = "synthetic-demo-key"


def is_demo(settings: Settings) -> bool:
    return settings.api_key is not None and settings.api_key.reveal() == DEMO_KEY


def keep_synthetic_apart(warehouse: Warehouse, settings: Settings) -> None:
    """Call before anything from the service is stored."""
    location = warehouse.store.location
    if is_demo(settings) and not warehouse.marker.synthetic:
        raise UsageError(f"{location} is a real warehouse, and the demo never writes into one. Run it elsewhere.")
    if warehouse.marker.synthetic and not is_demo(settings):
        raise UsageError(f"{location} holds the demo's synthetic data. Set IOCLAKE_HOME to another place.")


def warehouse_to_fill(settings: Settings) -> Warehouse:
    """The warehouse, made if there is none, in which this service's data may be stored."""
    warehouse = Warehouse.create(settings.home, synthetic=is_demo(settings))
    keep_synthetic_apart(warehouse, settings)
    return warehouse
