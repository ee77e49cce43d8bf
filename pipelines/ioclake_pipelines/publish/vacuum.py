"""Deleting superseded objects, once no reader can reasonably still have them open."""

from datetime import timedelta

from ioclake import calendar
from ioclake.storage.derive import Draft
from ioclake.storage.manifest import OBJECTS


def vacuum(draft: Draft, grace_hours: float, *, purge: bool) -> None:
    """Call once readers see the draft. `purge` waits only for files that a day being loaded may be about to list."""
    store, now, used = draft.warehouse.store, calendar.now(), draft.manifest.objects()
    store.scratch.sweep()
    retired, due = {}, []
    unused = [key for key in store.keys(OBJECTS) if key not in used and key.endswith(".parquet")]
    for key, _, version in store.stat(unused).values():
        # The grace runs from when a file was first found unused. One that was written again is about to be used.
        since, retired_version = draft.manifest.retired.get(key, (now, version))
        if retired_version != version:
            since = now
        is_loading = "/feed_date=" in key and key not in draft.before.checked and key not in draft.manifest.retired
        if now - since > timedelta(hours=grace_hours) or (purge and not is_loading):
            due.append(key)
        else:
            retired[key] = since, version
    store.each(store.delete, due)
    draft.manifest.retired = retired
