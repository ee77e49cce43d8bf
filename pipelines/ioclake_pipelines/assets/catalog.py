"""The asset `catalog`."""

from collections.abc import Iterator

import dagster as dg

from ioclake.quota.spending import spending
from ioclake_pipelines.assets.checks import check_damage, check_result, damage_spec
from ioclake_pipelines.assets.mount import WEBHOOK, Mount
from ioclake_pipelines.assets.running import Event, dagster_step, result
from ioclake_pipelines.steps import enriching, publishing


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
        with dagster_step(context, mount) as step:
            if context.selected_asset_keys:
                yield result(step, spec.key, publishing.catalog(step))
                if (answers := mount.key("raw_answers")) not in context.job_def.asset_layer.selected_asset_keys:
                    # New indicators have joined the backlog, and enrichment may be a day away.
                    facts = enriching.quota_facts(spending(step.warehouse, step.settings))
                    yield dg.AssetObservation(answers, metadata=facts)
            if context.selected_asset_check_keys:
                yield check_result(spec.key, check_damage(step))

    return catalog
