"""The asset `catalog`."""

from collections.abc import Iterator

import dagster as dg

from ioclake.catalog.views import CATALOG
from ioclake.quota.spending import spending
from ioclake_pipelines.assets.mount import Mount
from ioclake_pipelines.assets.raw_answers import quota_metadata
from ioclake_pipelines.assets.step_log import Event, step_log
from ioclake_pipelines.publish.indicators import publish_catalog


def build(mount: Mount) -> dg.AssetsDefinition:
    spec = mount.spec(
        "catalog",
        group="warehouse",
        deps=["indicators", "reports"],
        description="catalog.duckdb: views and macros over the published files, for any DuckDB client.",
        kinds={"duckdb"},
        code_version="1",
    )

    @mount.assets("catalog", spec)
    def catalog(context: dg.AssetExecutionContext) -> Iterator[Event]:
        with step_log(context, mount) as step:
            for damage in publish_catalog(step.warehouse, step.settings):
                step.fail(damage)
            yield step.result("catalog", {"path": f"{step.warehouse.store.location}/{CATALOG}"})
            if mount.key("raw_answers") not in context.job_def.asset_layer.selected_asset_keys:
                # New indicators have joined the backlog, and enrichment may be a day away.
                budgets = spending(step.warehouse, step.settings)
                yield dg.AssetObservation(mount.key("raw_answers"), metadata=quota_metadata(budgets))

    return catalog
