"""The asset `other_feeds`. It is one for them all, so that declaring a feed needs no reload of the code."""

from collections.abc import Iterator

import dagster as dg

from ioclake import calendar
from ioclake.storage.warehouse import fingerprint
from ioclake_pipelines.assets.checks import check_result
from ioclake_pipelines.assets.mount import Mount
from ioclake_pipelines.assets.running import Event, dagster_step, result
from ioclake_pipelines.assets.runs import History
from ioclake_pipelines.other_feeds.state import RETRY, due, feed_problems, feed_states
from ioclake_pipelines.steps import fetching
from ioclake_pipelines.steps.step import Check


def build(mount: Mount) -> dg.AssetsDefinition:
    spec = mount.spec(
        "other_feeds",
        group="feeds",
        description="The lists and TAXII collections that `ioclake feed` declared. Those that are due are fetched. "
        "The metadata has each feed's state.",
        kinds={"parquet"},
        code_version="1",
    )
    check = dg.AssetCheckSpec("fetched", asset=spec.key, description="Fails when a feed failed, is doubted or is late.")

    @mount.assets("other_feeds", spec, check_specs=[check])
    def other_feeds(context: dg.AssetExecutionContext) -> Iterator[Event]:
        with dagster_step(context, mount) as step:
            if context.selected_asset_keys:
                yield result(step, spec.key, fetching.other_feeds(step, strict=False))
            if context.selected_asset_check_keys:
                yield check_result(spec.key, Check("fetched", feed_problems(step.warehouse, step.settings), {}))

    return other_feeds


def fetch_due(context: dg.SensorEvaluationContext, mount: Mount) -> dg.RunRequest | dg.SkipReason:
    warehouse, settings = mount.warehouse(context), mount.settings(context)
    if not (names := due(warehouse, settings)):
        return dg.SkipReason(" ".join(["No feed is due.", *feed_problems(warehouse, settings)]))
    history = History(context.instance, mount)
    if any(history.has_step(run, "other_feeds") for run in history.unfinished()):
        return dg.SkipReason("Feeds are being fetched.")
    # A run that dies records nothing, and must not be launched again at every tick.
    period = calendar.now().timestamp() // RETRY.total_seconds()
    return dg.RunRequest(run_key=fingerprint(names, feed_states(warehouse, settings), period))
