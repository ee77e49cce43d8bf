"""Repairing what is damaged, or rebuilding everything, from raw/."""

from collections.abc import Callable, Collection

from ioclake.settings import Settings
from ioclake.storage.day_records import DAYS, DayRecord
from ioclake.storage.derive import Draft
from ioclake.storage.manifest import MANIFEST, OBJECTS, VIEWS
from ioclake.storage.warehouse import MARKER, MARKER_COPY, RawFile, Warehouse, write_marker
from ioclake_pipelines.feeds.packages import stored_days
from ioclake_pipelines.feeds.parse import reparse
from ioclake_pipelines.publish.days import describe_repaired, repair_day_records
from ioclake_pipelines.publish.gate import bring_up_to_date
from ioclake_pipelines.publish.indicators import publish_catalog
from ioclake_pipelines.publish.verify import Damage, Inventory, check_slice, confirm


def repair(
    warehouse: Warehouse,
    settings: Settings,
    damaged: Collection[str],
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    *,
    everything: bool = False,
) -> Damage:
    """Derive again what these files affect. Returns what is still wrong, and needs a download or a backup."""
    keys = set(damaged)
    for key in keys:
        if key in (MARKER, MARKER_COPY):
            write_marker(warehouse.store, warehouse.marker)
        elif key != MANIFEST and not key.startswith(("raw/", OBJECTS, DAYS)):
            warehouse.store.delete(key)  # a small record or an output, which is written anew when it is needed
    bring_up_to_date(warehouse, settings, lambda sentence: None)
    repair_day_records(warehouse, keys)
    days = {
        (day.feed, day.day)
        for day in warehouse.day_records()
        # Also a day whose package has been restored since it was found damaged.
        if (everything and day.revision) or day.parsed.keys() & {*keys, *day.unreadable}
    }
    reparse(warehouse, days.union(stored_days(warehouse) if everything else ()), on_progress)

    def expire(draft: Draft) -> None:
        suspects = keys.union(draft.manifest.damaged)
        for name in list(draft.manifest.parts):
            draft.expire(name, None if everything else suspects)
        # These are made from files that were not read whole first, and so may have taken the damage over.
        if everything or any(key.startswith(OBJECTS) for key in keys):
            draft.expire(VIEWS)
            draft.manifest.outputs, draft.manifest.shown = {}, None

    publish_catalog(warehouse, settings, first=expire)
    return confirm(warehouse, keys)


def verify_daily(warehouse: Warehouse, settings: Settings) -> list[str]:
    """Check today's slice, unless that is done, and repair what it shows. Returns a sentence for each damaged file."""
    if not (found := check_slice(warehouse)):
        return []
    left = repair(warehouse, settings, found)
    return [*describe_repaired(found, left), *left.values()]


def rebuild(
    warehouse: Warehouse, settings: Settings, on_progress: Callable[[int, int], None]
) -> tuple[list[str], list[DayRecord]]:
    """Returns a sentence for each damaged or missing raw file, and the days' records."""
    inventory = Inventory(warehouse)
    found = inventory.examine(inventory.keys)
    left = repair(warehouse, settings, found, on_progress, everything=True)
    records = [record for record in warehouse.day_records() if record.revision or record.unreadable]
    return [*describe_repaired(filter(RawFile.named, found), left), *left.values()], records
