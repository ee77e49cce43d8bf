"""The assets that have no days. Each calls one step."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import dagster as dg

from ioclake.catalog.declaration import View
from ioclake.catalog.enrichment import API_CALLS
from ioclake.catalog.indicators import FULL_INDICATORS, SUMMARY_VERSION
from ioclake.catalog.reports import DECLARATIONS
from ioclake.catalog.sightings import SIGHTING_LOG
from ioclake.catalog.views import open_views
from ioclake.quota.spending import spending
from ioclake.sources.endpoints import ENDPOINTS
from ioclake.sources.feeds import FEEDS
from ioclake.storage.engine import Connection
from ioclake_pipelines.assets import checks
from ioclake_pipelines.assets.jobs import Job, days_of, feed_asset_names
from ioclake_pipelines.assets.mount import SERVICE, WEBHOOK, Mount
from ioclake_pipelines.assets.step import Event, columns_of, dagster_step
from ioclake_pipelines.enrichment.answers import REPORTS_VERSION
from ioclake_pipelines.steps import enriching, fetching, hunting, publishing
from ioclake_pipelines.steps.step import Step

Metadata = Mapping[str, Any]
Make = Callable[[Step, dg.AssetExecutionContext], Metadata]

_REPORT_NAMES = [*(endpoint.view for endpoint in ENDPOINTS.values()), "relations"]
_REPORT_VIEWS = [one for one in DECLARATIONS if isinstance(one, View) and one.name in _REPORT_NAMES]


def warehouse_assets(mount: Mount) -> list[dg.AssetsDefinition]:
    def asset(
        group: str,
        *deps: str,
        kind: str = "parquet",
        version: int = 1,
        metadata: Metadata | None = None,
        check: checks.Judge | None = None,
        **op: Any,
    ) -> Callable[[Make], dg.AssetsDefinition]:
        """It takes its name and description from the function, which returns the metadata."""

        def declare(make: Make) -> dg.AssetsDefinition:
            name, text = make.__name__, " ".join(str(make.__doc__).split())
            more = {"description": text, "kinds": {kind}, "code_version": str(version), "metadata": metadata}
            return _one_step(mount, mount.spec(name, group=group, deps=deps, **more), make, check, op)

        return declare

    @asset("feeds", check=checks.fetched)
    def other_feeds(step: Step, _: dg.AssetExecutionContext) -> Metadata:
        """The lists and TAXII collections that `ioclake feed` declared. Those that are due are fetched. The metadata
        has each feed's state. It is one asset for them all, so that declaring a feed needs no reload of the code."""
        return fetching.other_feeds(step, strict=False)

    listings = [feed_asset_names(feed)[1] for feed in FEEDS]

    @asset("warehouse", *listings, "other_feeds", version=SUMMARY_VERSION, check=checks.coverage)
    def indicators(step: Step, _: dg.AssetExecutionContext) -> Metadata:
        """One row per kind and value that a feed ever listed. Readers see new days once this has run."""
        publishing.indicators(step)
        with open_views(step.warehouse, step.settings, ["indicators"]) as connection:
            return {
                "dagster/row_count": len(connection.view("_indicator_summary")),
                "dagster/column_schema": _schema(connection, "indicators", FULL_INDICATORS.comments),
            }

    # Nothing depends on it, or its failure would hold that up. The schedules put it before enrichment.
    @asset("hunting", "indicators", metadata=columns_of(SIGHTING_LOG))
    def sightings(step: Step, _: dg.AssetExecutionContext) -> Metadata:
        """One row per event in the logs of IOCLAKE_LOGS and indicator that it shows. Hunted daily."""
        return hunting.sightings(step)

    @asset(
        "enrichment",
        "indicators",
        metadata=columns_of(API_CALLS),
        secrets=[SERVICE],
        pool=mount.name("ioclake_queries"),
        config_schema={"values": dg.Field([str], default_value=[], description="Ask about these, not the backlog.")},
    )
    def raw_answers(step: Step, context: dg.AssetExecutionContext) -> Metadata:
        """One row per query request, with the service's answer. The only asset that spends quota, and never when it is
        materialized together with days of the feeds."""
        if days_of(context.run) or "dagster/backfill" in context.run.tags:
            step.note(outcome := f"Materializing days spends no quota. The job {mount.name(Job.ENRICH)} does.")
            return {"outcome": outcome, "requests": 0, **enriching.quota_facts(spending(step.warehouse, step.settings))}
        return enriching.raw_answers(step, context.op_execution_context.op_config["values"])

    @asset("enrichment", "raw_answers", version=REPORTS_VERSION, check=checks.answer_drift)
    def reports(step: Step, _: dg.AssetExecutionContext) -> Metadata:
        """What the service answered, as tables. The metadata has each one's rows and columns."""
        publishing.indicators(step)
        metadata: dict[str, Any] = {}
        with open_views(step.warehouse, step.settings, _REPORT_NAMES) as connection:
            for view in _REPORT_VIEWS:
                metadata[view.name] = len(connection.view(view.name))
                metadata[f"{view.name} columns"] = _schema(connection, view.name, view.comments)
        return metadata

    @asset("warehouse", "indicators", "reports", kind="duckdb", check=checks.undamaged)
    def catalog(step: Step, context: dg.AssetExecutionContext) -> Metadata:
        """catalog.duckdb, for any DuckDB client, and the open tables in tables/. Its step also verifies the day's
        slice of the warehouse, and tells the webhook of new watched indicators."""
        facts = publishing.catalog(step)
        if (answers := mount.key("raw_answers")) not in context.job_def.asset_layer.selected_asset_keys:
            # New indicators have joined the backlog, and enrichment may be a day away.
            backlog = enriching.quota_facts(spending(step.warehouse, step.settings))
            context.log_event(dg.AssetObservation(answers, metadata=backlog))
        return facts

    @asset("warehouse", "catalog", kind="file")
    def exports(step: Step, _: dg.AssetExecutionContext) -> Metadata:
        """The exported indicators, in each format that IOCLAKE_EXPORTS names."""
        return publishing.exports(step)

    return [other_feeds, indicators, sightings, raw_answers, reports, catalog, exports]


def _one_step(
    mount: Mount, spec: dg.AssetSpec, make: Make, check: checks.Judge | None, op: Mapping[str, Any]
) -> dg.AssetsDefinition:
    check_specs = [dg.AssetCheckSpec(check.__name__, asset=spec.key, description=check.__doc__)] if check else []

    @mount.assets(spec.key.path[-1], spec, check_specs=check_specs, **{"secrets": [WEBHOOK], **op})
    def compute(context: dg.AssetExecutionContext) -> Iterator[Event]:
        with dagster_step(context, mount) as step:
            if context.selected_asset_keys:
                metadata = {**make(step, context), **({"damage": "\n".join(step.damage)} if step.damage else {})}
                # A step that failed has not made its asset, but its figures are shown all the same.
                event = dg.AssetObservation if step.failures else dg.MaterializeResult
                yield event(asset_key=spec.key, metadata=metadata)
            if check and context.selected_asset_check_keys:
                yield checks.check_result(spec.key, check(step, bool(context.selected_asset_keys)))

    return compute


def _schema(connection: Connection, view: str, comments: Mapping[str, str]) -> dg.TableSchema:
    columns = connection.view(view).description
    return dg.TableSchema([dg.TableColumn(name, str(type_), comments.get(name)) for name, type_, *_ in columns])
