"""The asset `indicators`."""

from collections.abc import Iterator

import dagster as dg

from ioclake.catalog.indicators import FULL_INDICATORS
from ioclake.catalog.indicators.outdated import RULES
from ioclake.catalog.views import open_views
from ioclake.curation.lifetimes import record_lifetimes
from ioclake.sources.feeds import FEEDS
from ioclake_pipelines.assets.checks import check_coverage, coverage_spec
from ioclake_pipelines.assets.jobs import feed_asset_names
from ioclake_pipelines.assets.mount import WEBHOOK, Mount
from ioclake_pipelines.assets.step_log import Event, StepLog, step_log, view_schema
from ioclake_pipelines.feeds.reparse import parse_again
from ioclake_pipelines.publish.indicators import publish_indicators


def build(mount: Mount) -> dg.AssetsDefinition:
    spec = mount.spec(
        "indicators",
        group="warehouse",
        deps=[feed_asset_names(feed)[1] for feed in FEEDS],
        description="One row per kind and value that a feed ever listed. Readers see new days once this has run.",
        kinds={"parquet"},
        code_version=RULES[:12],
    )

    @mount.assets("indicators", spec, secrets=[WEBHOOK], check_specs=[coverage_spec(spec.key)])
    def indicators(context: dg.AssetExecutionContext) -> Iterator[Event]:
        with step_log(context, mount) as step:
            if context.selected_asset_keys:
                note_lifetimes(step)
                step.found_damage(publish_indicators(step.warehouse, step.settings))
                with open_views(step.warehouse, step.settings, ["indicators"]) as connection:
                    metadata = {
                        "dagster/row_count": len(connection.view("_indicator_summary")),
                        "dagster/column_schema": view_schema(connection, "indicators", FULL_INDICATORS.comments),
                    }
                yield step.made("indicators", metadata)
            if context.selected_asset_check_keys:
                yield check_coverage(step.warehouse, step.settings, publishing=bool(context.selected_asset_keys))

    return indicators


def note_lifetimes(step: StepLog) -> None:
    for sentence in record_lifetimes(step.warehouse, step.settings):
        step.note(sentence)


def catch_up(step: StepLog) -> None:
    """For each asset that reads the indicators, since any can be materialized alone."""
    if parse_again(step.warehouse, step.settings):
        step.note("Parsed the stored packages again, after an upgrade.")
