"""The one gate before any use of a warehouse: what an earlier ioclake wrote is brought up to date first."""

import os
from collections.abc import Callable

from ioclake.catalog.recipes import is_outdated
from ioclake.settings import Settings
from ioclake.storage.warehouse import DamagedFile, Outdated, Warehouse


def bring_up_to_date(warehouse: Warehouse, settings: Settings, say: Callable[[str], object]) -> Warehouse:
    """For whoever is about to write. This also repairs a manifest that is lost."""
    if needs_upgrade(warehouse):
        from ioclake_pipelines.publish.upgrade import upgrade

        with warehouse.store.lock("upgrade"):
            if needs_upgrade(warehouse):
                upgrade(warehouse, settings, say)
    return warehouse


def ready_to_read(warehouse: Warehouse, settings: Settings, say: Callable[[str], object]) -> Warehouse:
    """Only the folder's owner upgrades by reading, so that an analyst never does so under an older daemon."""
    try:
        if not is_outdated(warehouse):
            return warehouse
    except DamagedFile:
        return warehouse  # for `status` and `verify` to report
    folder = warehouse.store.folder
    if not (folder and folder.stat().st_uid == os.geteuid() and os.access(folder, os.W_OK, effective_ids=True)):
        raise Outdated(warehouse.store)
    return bring_up_to_date(warehouse, settings, say)


def needs_upgrade(warehouse: Warehouse) -> bool:
    try:
        return is_outdated(warehouse)
    except DamagedFile:
        return True
