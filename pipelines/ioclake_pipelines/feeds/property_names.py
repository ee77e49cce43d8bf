"""The property names that a person has mapped. They are the warehouse's, so every process reads packages alike."""

import msgspec

from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.feeds.stix.properties import mapped_names

_FOLDER = "raw/properties/"


def recorded_names(warehouse: Warehouse) -> list[str]:
    """In the form of the setting."""
    files = warehouse.raw_files(_FOLDER)
    return msgspec.json.decode(warehouse.read_raw(files[-1]), type=list[str]) if files else []


def record_names(warehouse: Warehouse, settings: Settings) -> list[str]:
    """Store the setting, if it is set and is new. Returns a sentence if so."""
    names = [f"{name}={role}" for name, role in sorted(mapped_names(settings.properties).items())]
    if not names or names == recorded_names(warehouse):
        return []
    warehouse.put_raw_json(_FOLDER, "names", names)
    return [f"Recorded in the warehouse, for everyone: properties are read as {', '.join(names)}."]
