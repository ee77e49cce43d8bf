"""The asset `exports`."""

from collections.abc import Iterator

import dagster as dg

from ioclake_pipelines.assets.mount import Mount
from ioclake_pipelines.assets.running import Event, dagster_step, result
from ioclake_pipelines.steps import publishing


def build(mount: Mount) -> dg.AssetsDefinition:
    spec = mount.spec(
        "exports",
        group="warehouse",
        deps=["catalog"],
        description="The active indicators, in each format that IOCLAKE_EXPORTS names.",
        kinds={"file"},
        code_version="1",
    )

    @mount.assets("exports", spec)
    def exports(context: dg.AssetExecutionContext) -> Iterator[Event]:
        with dagster_step(context, mount) as step:
            yield result(step, spec.key, publishing.exports(step))

    return exports
