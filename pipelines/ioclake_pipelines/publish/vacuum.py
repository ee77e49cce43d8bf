"""Deleting superseded table files, once no reader can reasonably still have them open."""

from datetime import datetime, timedelta
from itertools import chain

from ioclake import calendar
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse, merged

SUPERSEDED = "commits/superseded.json"


def vacuum(warehouse: Warehouse, settings: Settings) -> None:
    store = warehouse.store
    store.scratch.sweep()
    with store.lock("cleanup"):
        now = calendar.now()
        cutoff = now - timedelta(hours=settings.grace_hours)
        entries = list(store.list("tables/"))
        current = merged([warehouse.published(), *(record.files for record in warehouse.day_records())])
        needed = {*chain.from_iterable(current.values()), *warehouse.cache().views.values()}
        # The grace runs from when a file was first found unused, not from when it was written.
        before = warehouse.read(SUPERSEDED, dict[str, datetime]) or {}
        waiting = {}
        for entry in entries:
            if entry.key in needed or not entry.key.endswith(".parquet"):
                continue
            since = max(before.get(entry.key, now), entry.modified)  # written again: about to be committed
            if since < cutoff:
                store.delete(entry.key)
            else:
                waiting[entry.key] = since
        if waiting != before:
            warehouse.commit(SUPERSEDED, waiting)
