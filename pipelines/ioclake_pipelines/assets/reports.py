"""The asset `reports`."""

from collections.abc import Iterator

import dagster as dg

from ioclake.catalog.declaration import View
from ioclake.catalog.reports import DECLARATIONS
from ioclake.catalog.views import open_views
from ioclake.sources.endpoints import ENDPOINTS
from ioclake_pipelines.assets.checks import check_drift, check_result, drift_spec
from ioclake_pipelines.assets.mount import WEBHOOK, Mount
from ioclake_pipelines.assets.running import Event, dagster_step, result, view_schema
from ioclake_pipelines.enrichment.answers import REPORTS_VERSION
from ioclake_pipelines.steps import publishing
from ioclake_pipelines.steps.step import Step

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
        with dagster_step(context, mount) as step:
            if context.selected_asset_keys:
                publishing.reports(step)
                yield result(step, spec.key, _tables(step))
            if context.selected_asset_check_keys:
                yield check_result(spec.key, check_drift(step))

    return reports


def _tables(step: Step) -> dict[str, int | dg.TableSchema]:
    metadata: dict[str, int | dg.TableSchema] = {}
    with open_views(step.warehouse, step.settings, _NAMES) as connection:
        for view in _VIEWS:
            metadata[view.name] = len(connection.view(view.name))
            metadata[f"{view.name} columns"] = view_schema(connection, view.name, view.comments)
    return metadata
