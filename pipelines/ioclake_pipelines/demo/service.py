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


def simulated_for_demo(settings: Settings) -> AbstractContextManager[Settings]:
    """As `simulated` for the demo's warehouse where no service is configured, and else these very settings."""
    wanted = (
        not settings.base_url and Warehouse.exists(settings.home) and Warehouse.open(settings.home).marker.synthetic
    )
    return simulated(settings) if wanted else nullcontext(settings)
