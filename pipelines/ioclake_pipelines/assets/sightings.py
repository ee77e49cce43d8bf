"""The asset `sightings`.

Nothing depends on it in the graph, or its failure would hold that up. The schedules and `ioclake run` put it after
the feeds and before enrichment.
"""

from collections.abc import Iterator

import dagster as dg

from ioclake.catalog.sightings import SIGHTING_LOG
from ioclake.catalog.views import write_catalog
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.assets.indicators import catch_up
from ioclake_pipelines.assets.mount import WEBHOOK, Mount
from ioclake_pipelines.assets.step_log import Event, columns_of, step_log
from ioclake_pipelines.sightings.last_pass import read_last_pass
from ioclake_pipelines.sightings.standing import announce_sightings, hunt_logs


def build(mount: Mount) -> dg.AssetsDefinition:
    spec = mount.spec(
        "sightings",
        group="hunting",
        deps=["indicators"],
        description="One row per event in our own logs and indicator that it shows. Hunted daily, before enrichment. "
        "Not made while IOCLAKE_LOGS names no logs.",
        kinds={"parquet"},
        metadata=columns_of(SIGHTING_LOG),
        code_version="1",
    )

    @mount.assets("sightings", spec, secrets=[WEBHOOK])
    def sightings(context: dg.AssetExecutionContext) -> Iterator[Event]:
        with step_log(context, mount) as step:
            catch_up(step)
            write_catalog(step.warehouse, step.settings)  # new feed data is not to wait for a long hunt
            done = hunt_logs(step.warehouse, step.settings)
            if not step.settings.logs:
                context.log.info("Nothing was hunted, since IOCLAKE_LOGS names no logs.")
                return
            step.note(str(done))
            step.fail_each(done.problems + done.damage)
            step.alert(announce_sightings)
            counts = {"logs": done.logs, "new or changed logs": done.read, "new sightings": done.new}
            yield step.made_unless_failed("sightings", counts)

    return sightings


def has_work(warehouse: Warehouse, settings: Settings) -> bool:
    """Once more after the setting is removed, which clears what the last hunt left in `status`."""
    return bool(settings.logs or read_last_pass(warehouse).globs)
