"""What the assets work with: the settings, the warehouse, and whoever is watching."""

from functools import cached_property

from ioclake.errors import IoclakeError, UsageError
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.service.feeds import FeedClient

DEMO_KEY = "synthetic-demo-key"


class Watcher:
    """Hears of the work as it goes. Dagster's own log is kept either way."""

    def note(self, message: str) -> None:
        pass

    def failure(self, error: IoclakeError) -> None:
        pass

    def advance(self) -> None:
        """One package, or one request, is done."""


class Site:
    """Not a ConfigurableResource: Dagster would store its fields, and the settings hold the key."""

    def __init__(self, settings: Settings, watcher: Watcher | None = None) -> None:
        self.settings = settings
        self.watcher = watcher or Watcher()

    @property
    def is_demo(self) -> bool:
        return self.settings.api_key is not None and self.settings.api_key.reveal() == DEMO_KEY

    @cached_property
    def warehouse(self) -> Warehouse:
        return Warehouse.create(self.settings.home, synthetic=self.is_demo)

    @cached_property
    def feeds(self) -> FeedClient:
        client = FeedClient(self.settings)
        self.keep_synthetic_apart()
        return client

    def keep_synthetic_apart(self) -> None:
        """Call before anything from the service is stored."""
        location = self.warehouse.store.location
        if self.is_demo and not self.warehouse.marker.synthetic:
            raise UsageError(f"{location} is a real warehouse, and the demo never writes into one. Run it elsewhere.")
        if self.warehouse.marker.synthetic and not self.is_demo:
            raise UsageError(f"{location} holds the demo's synthetic data. Set IOCLAKE_HOME to another place.")
