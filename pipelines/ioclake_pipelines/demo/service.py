"""Standing in for the service."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import msgspec

from ioclake.settings import Secret, Settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.operations.synthetic import DEMO_KEY


@contextmanager
def simulated(settings: Settings) -> Iterator[Settings]:
    """These settings, pointed at a simulator that runs while the context lasts."""
    from ioclake_pipelines.simulator import Simulator

    os.environ["no_proxy"] = "127.0.0.1"  # a proxy cannot reach the simulator
    with Simulator(api_key=DEMO_KEY) as simulator:
        yield msgspec.structs.replace(settings, base_url=simulator.url, api_key=Secret(DEMO_KEY), feed_token=None)


def variables(url: str) -> dict[str, str]:
    """The settings for a simulator at this address. Its data gets a warehouse of its own, and needs no pacing."""
    return {
        "IOCLAKE_BASE_URL": url,
        "IOCLAKE_API_KEY": DEMO_KEY,
        "IOCLAKE_HOME": "ioclake-simulated",
        "IOCLAKE_RATE_PER_MINUTE": "60000",
        "NO_PROXY": "127.0.0.1",
    }


def simulated_for_demo(settings: Settings) -> AbstractContextManager[Settings]:
    """As `simulated` for the demo's warehouse where no service is configured, and else these very settings."""
    wanted = (
        not settings.base_url and Warehouse.exists(settings.home) and Warehouse.open(settings.home).marker.synthetic
    )
    return simulated(settings) if wanted else nullcontext(settings)
