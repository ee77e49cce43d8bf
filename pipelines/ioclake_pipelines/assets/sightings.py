"""The asset `sightings`.

Nothing depends on it in the graph, or its failure would hold that up. The schedules and `ioclake run` put it after
the feeds and before enrichment.
"""

from collections.abc import Iterator

import dagster as dg

from ioclake.catalog.sightings import SIGHTING_LOG
from ioclake_pipelines.assets.mount import WEBHOOK, Mount
from ioclake_pipelines.assets.running import Event, columns_of, dagster_step, result
from ioclake_pipelines.steps import hunting


def build(mount: Mount) -> dg.AssetsDefinition:
    spec = mount.spec(
        "sightings",
        group="hunting",
        deps=["indicators"],
        description="One row per event in the logs of IOCLAKE_LOGS and indicator that it shows. Hunted daily.",
        kinds={"parquet"},
        metadata=columns_of(SIGHTING_LOG),
        code_version="1",
    )

    @mount.assets("sightings", spec, secrets=[WEBHOOK])
    def sightings(context: dg.AssetExecutionContext) -> Iterator[Event]:
        with dagster_step(context, mount) as step:
            yield result(step, spec.key, hunting.sightings(step))

    return sightings
