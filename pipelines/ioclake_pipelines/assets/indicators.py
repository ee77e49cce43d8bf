"""The asset `indicators`."""

from collections.abc import Iterator

import dagster as dg

from ioclake.catalog.indicators import FULL_INDICATORS, SUMMARY_VERSION
from ioclake.catalog.views import open_views
from ioclake.sources.feeds import FEEDS
from ioclake_pipelines.assets.checks import check_coverage, check_result, coverage_spec
from ioclake_pipelines.assets.jobs import feed_asset_names
from ioclake_pipelines.assets.mount import WEBHOOK, Mount
from ioclake_pipelines.assets.running import Event, dagster_step, result, view_schema
from ioclake_pipelines.steps import publishing


def build(mount: Mount) -> dg.AssetsDefinition:
    spec = mount.spec(
        "indicators",
        group="warehouse",
        deps=[*(feed_asset_names(feed)[1] for feed in FEEDS), "other_feeds"],
        description="One row per kind and value that a feed ever listed. Readers see new days once this has run.",
        kinds={"parquet"},
        code_version=str(SUMMARY_VERSION),
    )

    @mount.assets("indicators", spec, secrets=[WEBHOOK], check_specs=[coverage_spec(spec.key)])
    def indicators(context: dg.AssetExecutionContext) -> Iterator[Event]:
        with dagster_step(context, mount) as step:
            if context.selected_asset_keys:
                publishing.indicators(step)
                with open_views(step.warehouse, step.settings, ["indicators"]) as connection:
                    metadata = {
                        "dagster/row_count": len(connection.view("_indicator_summary")),
                        "dagster/column_schema": view_schema(connection, "indicators", FULL_INDICATORS.comments),
                    }
                yield result(step, spec.key, metadata)
            if context.selected_asset_check_keys:
                yield check_result(spec.key, check_coverage(step, publishing=bool(context.selected_asset_keys)))

    return indicators
