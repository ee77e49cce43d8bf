"""The asset `catalog`."""

from collections.abc import Iterator

import dagster as dg

from ioclake.catalog.views import CATALOG
from ioclake.quota.spending import spending
from ioclake_pipelines.alerts.watches import alert_watched
from ioclake_pipelines.assets.checks import check_damage, damage_spec
from ioclake_pipelines.assets.indicators import note_lifetimes
from ioclake_pipelines.assets.mount import WEBHOOK, Mount
from ioclake_pipelines.assets.raw_answers import quota_metadata
from ioclake_pipelines.assets.step_log import Event, StepLog, step_log
from ioclake_pipelines.publish.indicators import publish_catalog
from ioclake_pipelines.publish.repair import verify_daily
from ioclake_pipelines.sightings.standing import announce_sightings


def build(mount: Mount) -> dg.AssetsDefinition:
    spec = mount.spec(
        "catalog",
        group="warehouse",
        deps=["indicators", "reports"],
        description="catalog.duckdb, for any DuckDB client, and the open tables in tables/. Its step also verifies "
        "the day's slice of the warehouse, and tells the webhook of new watched indicators.",
        kinds={"duckdb"},
        code_version="1",
    )

    @mount.assets("catalog", spec, secrets=[WEBHOOK], check_specs=[damage_spec(spec.key)])
    def catalog(context: dg.AssetExecutionContext) -> Iterator[Event]:
        with step_log(context, mount) as step:
            if context.selected_asset_keys:
                yield from _publish(step)
            if context.selected_asset_check_keys:
                yield check_damage(step)

    return catalog


def _publish(step: StepLog) -> Iterator[Event]:
    warehouse, settings, answers = step.warehouse, step.settings, step.mount.key("raw_answers")
    note_lifetimes(step)
    step.found_damage(publish_catalog(warehouse, settings))
    step.alert(alert_watched)
    step.alert(announce_sightings)
    step.found_damage(verify_daily(warehouse, settings))
    yield step.made("catalog", {"path": f"{warehouse.store.location}/{CATALOG}"})
    if answers not in step.context.job_def.asset_layer.selected_asset_keys:
        # New indicators have joined the backlog, and enrichment may be a day away.
        yield dg.AssetObservation(answers, metadata=quota_metadata(spending(warehouse, settings)))
