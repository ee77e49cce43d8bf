"""After an upgrade, no value is sent or exported until its package has been read by the present rules."""

from ioclake.catalog.indicators.outdated import is_outdated
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.feeds.outdated import parse_outdated_days
from ioclake_pipelines.publish.indicators import publish_catalog, publish_indicators


def parse_again(warehouse: Warehouse, settings: Settings) -> bool:
    """Bring what an earlier ioclake published up to date, offline. Returns whether there was anything to do."""
    if not is_outdated(warehouse):
        return False
    parse_outdated_days(warehouse)
    publish_indicators(warehouse, settings)
    publish_catalog(warehouse, settings)
    return True
