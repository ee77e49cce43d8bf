"""The versions of the recipes that this ioclake derives by, and whether a warehouse was made by the same."""

from ioclake.catalog import TABLES
from ioclake.catalog.feeds import READER_VERSION
from ioclake.catalog.indicators import SUMMARY_VERSION
from ioclake.errors import UsageError
from ioclake.storage.warehouse import Outdated, Warehouse, fingerprint


def recipes() -> dict[str, int | str]:
    """What must not be read until it is derived again. Other tables are just renewed by the next publish."""
    columns = fingerprint({name: table.version for name, table in TABLES.items()})
    return {"packages": READER_VERSION, "summary": SUMMARY_VERSION, "columns": columns}


def is_outdated(warehouse: Warehouse) -> bool:
    """Raises DamagedFile if the manifest cannot be read, and UsageError if a later ioclake made the tables."""
    try:
        stored, ours = warehouse.manifest().recipes, recipes()
    except Outdated:
        return True
    for name, version in (stored or {}).items():
        if isinstance(version, int) and version > int(ours.get(name, 0)):
            raise UsageError(f"A newer ioclake made the tables at {warehouse.store.location}. Upgrade ioclake.")
    return stored not in (None, ours)
