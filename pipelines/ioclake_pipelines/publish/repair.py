"""Remaking from raw/ what is damaged, or everything."""

from collections.abc import Callable, Collection, Iterable
from itertools import chain

from ioclake.catalog.indicators import SUMMARY_TABLES
from ioclake.settings import Settings
from ioclake.storage.commits import CACHE, INDICATORS, OBJECTS, OPEN_TABLES, REPORTS, is_content_named
from ioclake.storage.day_records import DAYS, DayRecord
from ioclake.storage.logs import publish_logs
from ioclake.storage.warehouse import LOGS, MARKER, MARKER_COPY, RawFile, Warehouse, write_marker
from ioclake_pipelines.enrichment.reports import publish_reports
from ioclake_pipelines.feeds.packages import stored_days
from ioclake_pipelines.feeds.parse import reparse
from ioclake_pipelines.publish.days import mend_day_records, mend_day_tables
from ioclake_pipelines.publish.indicators import publish_catalog, publish_indicators
from ioclake_pipelines.publish.verify import Damage, Inventory, check_slice, confirm


def repair(warehouse: Warehouse, settings: Settings, damaged: Collection[str]) -> Damage:
    """Remake what these files affect. Returns what is still wrong, which only a download or a backup can mend."""
    warehouse.upgrade()
    # Format 1's files have just been given new keys.
    keys = {
        OBJECTS + key.removeprefix(OPEN_TABLES) if is_content_named(key) and key.startswith(OPEN_TABLES) else key
        for key in damaged
    }
    inventory, cache = Inventory(warehouse), warehouse.cache()
    _discard(warehouse, keys)
    if keys.intersection(chain(cache.packs, cache.views.values())):
        warehouse.store.delete(CACHE)
    mend_day_records(warehouse, keys)
    # Also a day whose package has been restored since it was found damaged.
    mend_day_tables(
        warehouse,
        (day for day in inventory.days if day.revision in day.unreadable or _has(keys, day)),
    )

    def affected(record_key: str, *tables: str) -> bool:
        record = inventory.records[record_key]
        files = [some for name, some in record.files.items() if name in tables or not tables] if record else []
        return not record or not keys.isdisjoint(chain(*files, *record.inputs.values()))

    publish_indicators(warehouse, settings, force=affected(INDICATORS, *(table.name for table in SUMMARY_TABLES)))
    publish_reports(warehouse, settings, mend=affected(REPORTS))
    publish_logs(warehouse, [log for log in LOGS if affected(log.record)], force=True)
    publish_catalog(warehouse, settings)
    return confirm(warehouse, keys)


def verify_daily(warehouse: Warehouse, settings: Settings) -> list[str]:
    """Check today's slice, unless that is done, and repair what it shows. Returns a sentence for each damaged file."""
    if not (found := check_slice(warehouse)):
        return []
    left = repair(warehouse, settings, found)
    return [*describe_mended(found, left), *left.values()]


def describe_mended(found: Iterable[str], left: Damage) -> list[str]:
    return [f"{key} was damaged or missing. It has been remade." for key in found if key not in left]


def rebuild(
    warehouse: Warehouse, settings: Settings, on_progress: Callable[[int, int], None]
) -> tuple[list[str], list[DayRecord]]:
    """Returns a sentence for each damaged or missing raw file, and the days' records."""
    warehouse.upgrade()
    inventory = Inventory(warehouse)
    found = inventory.examine(key for key in inventory.keys if key.startswith(("raw/", "commits/")))
    _discard(warehouse, found)
    mend_day_records(warehouse, found, unrecorded=False)
    held = {*stored_days(warehouse), *((one.feed, one.day) for one in inventory.days if one.revision)}
    records = reparse(warehouse, held, on_progress)
    warehouse.store.delete(CACHE)
    publish_indicators(warehouse, settings, force=True)
    publish_reports(warehouse, settings, force=True)
    publish_logs(warehouse, force=True)
    publish_catalog(warehouse, settings, force=True)
    left = confirm(warehouse, found)
    return [*describe_mended(filter(RawFile.named, found), left), *left.values()], records


def _has(keys: set[str], day: DayRecord) -> bool:
    return not keys.isdisjoint(chain([day.revision], day.parsed, *day.files.values()))


def _discard(warehouse: Warehouse, keys: Collection[str]) -> None:
    """Delete the damaged records and open tables, which publishing then writes anew."""
    for key in keys:
        if key in (MARKER, MARKER_COPY):
            write_marker(warehouse.store, warehouse.marker)
        elif key.startswith(("commits/", OPEN_TABLES)) and not key.startswith(DAYS):
            warehouse.store.delete(key)
