"""The asset `reports`."""

from collections.abc import Iterator

import dagster as dg

from ioclake.catalog.declaration import View
from ioclake.catalog.reports import DECLARATIONS
from ioclake.catalog.views import open_views
from ioclake.sources.endpoints import ENDPOINTS
from ioclake_pipelines.assets.checks import check_drift, drift_spec
from ioclake_pipelines.assets.mount import WEBHOOK, Mount
from ioclake_pipelines.assets.step_log import Event, StepLog, step_log, view_schema
from ioclake_pipelines.enrichment.answers import REPORTS_VERSION
from ioclake_pipelines.enrichment.reports import publish_reports

_NAMES = [*(endpoint.view for endpoint in ENDPOINTS.values()), "relations"]
_VIEWS = [one for one in DECLARATIONS if isinstance(one, View) and one.name in _NAMES]


def build(mount: Mount) -> dg.AssetsDefinition:
    tables = "\n".join(f"- `{view.name}`: {view.comment}" for view in _VIEWS)
    spec = mount.spec(
        "reports",
        group="enrichment",
        deps=["raw_answers"],
        description=f"What the service answered, as tables. The metadata has each one's columns.\n\n{tables}",
        kinds={"parquet"},
        code_version=str(REPORTS_VERSION),
    )

    @mount.assets("reports", spec, secrets=[WEBHOOK], check_specs=[drift_spec(spec.key)])
    def reports(context: dg.AssetExecutionContext) -> Iterator[Event]:
        with step_log(context, mount) as step:
            if context.selected_asset_keys:
                step.found_damage(publish_reports(step.warehouse, step.settings))
                yield step.made("reports", _tables(step))
            if context.selected_asset_check_keys:
                yield check_drift(step.warehouse, step.settings)

    return reports


def _tables(step: StepLog) -> dict[str, int | dg.TableSchema]:
    metadata: dict[str, int | dg.TableSchema] = {}
    with open_views(step.warehouse, step.settings, _NAMES) as connection:
        for view in _VIEWS:
            metadata[view.name] = len(connection.view(view.name))
            metadata[f"{view.name} columns"] = view_schema(connection, view.name, view.comments)
    return metadata
