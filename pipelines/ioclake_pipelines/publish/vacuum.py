"""Deleting superseded table files, once no reader can reasonably still have them open."""

from datetime import datetime, timedelta

from ioclake import calendar
from ioclake.settings import Settings
from ioclake.storage.commits import OBJECTS
from ioclake.storage.warehouse import Warehouse, merged

SUPERSEDED = "commits/superseded.json"


def files_in_use(warehouse: Warehouse) -> set[str]:
    """What readers see, and what the next publish will show them."""
    cache = warehouse.cache()
    current = merged([warehouse.published(), *(record.files for record in warehouse.day_records())])
    return set(cache.packs).union(cache.views.values(), *current.values())


def vacuum(warehouse: Warehouse, settings: Settings) -> None:
    store = warehouse.store
    store.scratch.sweep()
    with store.lock("cleanup"):
        now = calendar.now()
        cutoff = now - timedelta(hours=settings.grace_hours)
        unused = set(store.keys(OBJECTS)) - files_in_use(warehouse)
        # The grace runs from when a file was first found unused, not from when it was written.
        before = warehouse.read_if_sound(SUPERSEDED, dict[str, datetime]) or {}
        waiting = {key: before.get(key, now) for key in sorted(unused) if key.endswith(".parquet")}
        for folder in {key.rpartition("/")[0] for key, since in waiting.items() if since < cutoff}:
            for entry in store.list(f"{folder}/"):
                # One that was written again is about to be committed.
                if entry.key in waiting and max(waiting[entry.key], entry.modified) < cutoff:
                    store.delete(entry.key)
                    del waiting[entry.key]
        if waiting != before:
            warehouse.commit(SUPERSEDED, waiting)
