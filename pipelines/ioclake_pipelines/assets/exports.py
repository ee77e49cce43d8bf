"""The asset `exports`."""

from collections.abc import Iterator

import dagster as dg

from ioclake.exports import refresh_exports
from ioclake_pipelines.assets.indicators import catch_up
from ioclake_pipelines.assets.mount import Mount
from ioclake_pipelines.assets.step_log import Event, step_log


def build(mount: Mount) -> dg.AssetsDefinition:
    spec = mount.spec(
        "exports",
        group="warehouse",
        deps=["catalog"],
        description="The active indicators, in each format that IOCLAKE_EXPORTS names. Not made while it names none.",
        kinds={"file"},
        code_version="1",
    )

    @mount.assets("exports", spec)
    def exports(context: dg.AssetExecutionContext) -> Iterator[Event]:
        with step_log(context, mount) as step:
            if not step.settings.exports:
                context.log.info("Nothing was exported, since IOCLAKE_EXPORTS names no format.")
                return
            catch_up(step)
            written = {name: done.written for name, done in refresh_exports(step.warehouse, step.settings).items()}
            for name, count in written.items():
                step.note(f"Exported {count:,} indicators as {name}.")
            yield step.made("exports", written)

    return exports
