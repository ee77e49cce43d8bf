"""The whole-warehouse assets."""

import dagster as dg

from ioclake.catalog.enrichment import API_CALLS
from ioclake.catalog.indicators import FULL_INDICATORS
from ioclake.catalog.views import CATALOG, open_views, write_catalog
from ioclake.exports import refresh_exports
from ioclake.observables.kinds import recognise
from ioclake.sources.endpoints import ENDPOINTS
from ioclake.sources.feeds import FEEDS
from ioclake.storage.engine import Connection
from ioclake_pipelines.assets.checks import ANSWER_DRIFT, COVERAGE, check_coverage, check_drift
from ioclake_pipelines.assets.feeds import feed_keys
from ioclake_pipelines.assets.resources import Site
from ioclake_pipelines.assets.step_log import columns_of, step_log
from ioclake_pipelines.enrichment.reports import publish_reports
from ioclake_pipelines.enrichment.run import enrich
from ioclake_pipelines.publish.indicators import publish_catalog, publish_indicators

_REPORT_VIEWS = [endpoint.view for endpoint in ENDPOINTS.values()]

# Not eager(), which never fires while any day is missing.
ONCE_SETTLED = (
    dg.AutomationCondition.any_deps_updated().since_last_handled()
    & ~dg.AutomationCondition.any_deps_in_progress()
    & ~dg.AutomationCondition.in_progress()
).with_label("once_settled")


class EnrichConfig(dg.Config):
    values: list[str] = []  # noqa: RUF012 - pydantic copies defaults
    """Ask about just these, and not the backlog."""


@dg.asset(
    deps=[feed_keys(feed)[1] for feed in FEEDS],
    description="One row per kind and value that a feed ever listed. Readers see new days once this has run.",
    group_name="warehouse",
    kinds={"parquet"},
    check_specs=[COVERAGE],
    automation_condition=ONCE_SETTLED,
)
def indicators(context: dg.AssetExecutionContext, site: dg.ResourceParam[Site]) -> dg.MaterializeResult:  # type: ignore[type-arg]
    with step_log(context, site):
        publish_indicators(site.warehouse, site.settings)
        with open_views(site.warehouse, site.settings, ["indicators"]) as connection:
            view, comments = connection.view("indicators"), FULL_INDICATORS.comments
            columns = [dg.TableColumn(name, str(type_), comments[name]) for name, type_, *_ in view.description]
            metadata: dict[str, int | dg.TableSchema] = {
                "dagster/row_count": _count(connection, "_indicator_summary"),
                "dagster/column_schema": dg.TableSchema(columns),
            }
        return dg.MaterializeResult(metadata=metadata, check_results=[check_coverage(site.warehouse)])


@dg.asset(
    deps=[indicators],
    description="One row per query request, with the service's answer. The only asset that spends quota.",
    group_name="enrichment",
    kinds={"parquet"},
    metadata=columns_of(API_CALLS),
)
def raw_answers(
    context: dg.AssetExecutionContext, config: EnrichConfig, site: dg.ResourceParam[Site]
) -> dg.MaterializeResult:  # type: ignore[type-arg]
    with step_log(context, site) as step:
        if "dagster/backfill" in context.run.tags:
            step.note("A backfill spends no quota. Its indicators wait in the backlog.")
            return dg.MaterializeResult(metadata={"requests": 0})
        site.keep_synthetic_apart()
        if not config.values:
            # New feed data is not to wait for enrichment, or to fail with it.
            write_catalog(site.warehouse, site.settings)
        done = enrich(site.warehouse, site.settings, list(map(recognise, config.values)), step.advance)
        for note in done.notes:
            step.note(note)
        for failure in done.failures:
            step.fail(failure)
        metadata = {"requests": done.outcomes.total(), "backlog": sum(one.backlog for one in done.spending)}
        return dg.MaterializeResult(metadata=metadata | {f"{one.endpoint} today": one.spent for one in done.spending})


@dg.asset(
    deps=[raw_answers],
    description="One row per file, URL, domain and address that was answered, and the relations between them.",
    group_name="enrichment",
    kinds={"parquet"},
    check_specs=[ANSWER_DRIFT],
    automation_condition=ONCE_SETTLED,
)
def reports(context: dg.AssetExecutionContext, site: dg.ResourceParam[Site]) -> dg.MaterializeResult:  # type: ignore[type-arg]
    with step_log(context, site) as step:
        for damage in publish_reports(site.warehouse, site.settings):
            step.fail(damage)
        with open_views(site.warehouse, site.settings, [*_REPORT_VIEWS, "answer_drift"]) as connection:
            columns = [
                dg.TableColumn(f"{view}.{name}", str(type_))
                for view in _REPORT_VIEWS
                for name, type_, *_ in connection.view(view).description
            ]
            counts = {view: _count(connection, view) for view in _REPORT_VIEWS}
            return dg.MaterializeResult(
                metadata={**counts, "dagster/column_schema": dg.TableSchema(columns)},
                check_results=[check_drift(connection)],
            )


@dg.asset(
    deps=[indicators, reports],
    description="catalog.duckdb: views and macros over the published files, for any DuckDB client.",
    group_name="warehouse",
    kinds={"duckdb"},
    automation_condition=ONCE_SETTLED,
)
def catalog(context: dg.AssetExecutionContext, site: dg.ResourceParam[Site]) -> dg.MaterializeResult:  # type: ignore[type-arg]
    with step_log(context, site) as step:
        for damage in publish_catalog(site.warehouse, site.settings):
            step.fail(damage)
        return dg.MaterializeResult(metadata={"path": f"{site.warehouse.store.location}/{CATALOG}"})


@dg.asset(
    deps=[catalog],
    description="The active indicators, in each format that IOCLAKE_EXPORTS names.",
    group_name="warehouse",
    kinds={"file"},
    automation_condition=ONCE_SETTLED,
)
def exports(context: dg.AssetExecutionContext, site: dg.ResourceParam[Site]) -> dg.MaterializeResult:  # type: ignore[type-arg]
    with step_log(context, site) as step:
        written = {name: done.written for name, done in refresh_exports(site.warehouse, site.settings).items()}
        for name, count in written.items():
            step.note(f"Exported {count:,} indicators as {name}.")
        return dg.MaterializeResult(metadata=written)


def _count(connection: Connection, view: str) -> int:
    return len(connection.view(view))
