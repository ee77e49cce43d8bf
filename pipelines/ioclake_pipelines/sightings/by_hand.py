"""`hunt --record`."""

from ioclake.hunt import Hunt
from ioclake.hunt.recording import record
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted


def record_hunt(warehouse: Warehouse, settings: Settings, hunt: Hunt) -> str:
    """Store the hunt's hits and show them in the catalog. Returns what to tell the person."""
    # Here, so that a hunt that records nothing does not pay for the import.
    from ioclake_pipelines.publish.indicators import publish_catalog

    new, damage = record(warehouse, hunt)
    damage += publish_catalog(warehouse, settings)
    return "\n".join([*dict.fromkeys(damage), f"Recorded {counted(new, 'new sighting')}."])
