"""Publishing. Each step does nothing when its inputs have not changed, and repairs what it finds damaged."""

from collections.abc import Callable
from functools import partial

from ioclake.catalog import LOGS
from ioclake.catalog.lifetimes import shared
from ioclake.catalog.recipes import is_outdated, recipes
from ioclake.catalog.views import derive_views
from ioclake.settings import Settings
from ioclake.storage.derive import Draft, publish
from ioclake.storage.logs import derive_log
from ioclake.storage.manifest import MANIFEST, MANIFEST_COPY
from ioclake.storage.warehouse import Outdated, Warehouse
from ioclake_pipelines.enrichment.reports import derive_reports
from ioclake_pipelines.publish.days import derive_days, repair_days
from ioclake_pipelines.publish.outputs import write_outputs
from ioclake_pipelines.publish.vacuum import vacuum


def publish_indicators(warehouse: Warehouse, settings: Settings) -> list[str]:
    """Show the views all that is stored, in one swap. Returns any damage."""
    return publish(warehouse, partial(_derive_all, settings=settings), prepare=partial(_prepare, warehouse))


def write_catalog(warehouse: Warehouse, settings: Settings) -> list[str]:
    """Do `publish_indicators`, and renew catalog.duckdb. For before a long step that ends with `publish_catalog`."""
    steps = partial(_derive_all, settings=settings), partial(write_outputs, settings=shared(settings), tables=False)
    return publish(warehouse, *steps, prepare=partial(_prepare, warehouse))


def publish_catalog(
    warehouse: Warehouse,
    settings: Settings,
    *,
    first: Callable[[Draft], None] = lambda draft: None,
    upgrading: bool = False,
    purge: bool = False,
) -> list[str]:
    """Do `publish_indicators`, renew catalog.duckdb and tables/, and delete what nothing has needed for a while.

    Every command that changes a table ends with this. `first` may change the draft before anything is derived. `purge`
    deletes superseded files at once.
    """

    def step(draft: Draft) -> None:
        first(draft)
        _derive_all(draft, settings)
        write_outputs(draft, shared(settings))
        draft.manifest.recipes = recipes()  # last, so that an upgrade that is killed is taken up again
        vacuum(draft, settings.grace_hours, purge=purge)
        if draft.swap() or not warehouse.store.stat([MANIFEST_COPY]):
            warehouse.store.copy(MANIFEST, MANIFEST_COPY)

    return publish(warehouse, step, prepare=partial(repair_days if upgrading else _prepare, warehouse))


def _prepare(warehouse: Warehouse) -> list[str]:
    if is_outdated(warehouse):
        raise Outdated(warehouse.store)
    return repair_days(warehouse)


def _derive_all(draft: Draft, settings: Settings) -> None:
    if draft.manifest.recipes is None:
        draft.manifest.recipes = recipes()
    for log in LOGS:
        derive_log(draft, log)
    derive_days(draft, settings)
    derive_reports(draft, settings)
    derive_views(draft, shared(settings))
