"""What `status` needs to know of the stored files. All of it only reads."""

from datetime import timedelta

from ioclake import calendar
from ioclake.catalog.views import CATALOG_RECORD, CatalogRecord
from ioclake.storage.commits import OBJECTS, OPEN_TABLES, TablesRecord
from ioclake.storage.day_index import read_days
from ioclake.storage.warehouse import FORMAT, LOGS, DamagedFile, RawFile, Warehouse, fingerprint, published_records
from ioclake.text import counted
from ioclake_pipelines.enrichment.reports import known_batches
from ioclake_pipelines.publish.open_tables import OPEN_RECORD, VIEWS, OpenRecord
from ioclake_pipelines.publish.verify import Inventory, read_findings

# The machines that share a warehouse on S3 need not agree more closely.
_CLOCK_TOLERANCE = timedelta(hours=1)


def known_damage(warehouse: Warehouse) -> list[str]:
    """What a check or a publish found damaged, and still is, and the records that cannot be read now."""
    days = read_days(warehouse)
    suspects = {*read_findings(warehouse).damaged, *days.lost}
    suspects.update(day.revision for day in days.records.values() if day.revision and day.revision in day.unreadable)
    for key in published_records():
        if record := warehouse.read_if_sound(key, TablesRecord):
            suspects.update(record.damaged)
        elif warehouse.is_lost(key):
            suspects.add(key)
    return list(Inventory(warehouse).examine(suspects).values()) if suspects else []


def unpublished(warehouse: Warehouse) -> list[str]:
    """What is stored, other than feed days, and is not yet shown to every reader."""
    found = []
    if count := _unread(warehouse, "raw/answers/", set(known_batches(warehouse))):
        found.append(f"{counted(count, 'batch', 'batches')} of answers")
    for log in LOGS:
        record = warehouse.read_if_sound(log.record, TablesRecord)
        # Format 1 did not record which files it had read.
        if record and (record.inputs or not record.parts):
            known = set(record.damaged).union(*record.inputs.values())
            if count := _unread(warehouse, log.prefix, known):
                found.append(f"{counted(count, 'file')} in {log.prefix}")
    try:
        files = warehouse.published()
    except DamagedFile:
        files = {}
    if files and warehouse.marker.format == FORMAT:
        catalog = warehouse.read_if_sound(CATALOG_RECORD, CatalogRecord) or CatalogRecord()
        tables = warehouse.read_if_sound(OPEN_RECORD, OpenRecord) or OpenRecord()
        shown = {"catalog.duckdb": catalog.published, OPEN_TABLES: tables.published}
        if behind := [name for name, state in shown.items() if state != fingerprint(files)]:
            found.append(f"the latest changes, in {' and '.join(behind)}")
    return [f"Stored but not yet published: {', '.join(found)}. `ioclake run` publishes them."] if found else []


def clock_behind(warehouse: Warehouse) -> list[str]:
    """A sentence if something was stored at a time that, by this machine's clock, is yet to come."""
    now = calendar.now()
    keys = sorted(warehouse.store.keys("raw/"), key=lambda key: key.rpartition("/")[2], reverse=True)
    newest = next(filter(None, map(RawFile.named, keys)), None)
    if newest is None or newest.stored_at <= now + _CLOCK_TOLERANCE:
        return []
    return [
        f"The clock ({now:%Y-%m-%d %H:%M} UTC) is behind the warehouse, which has a file stored at "
        f"{newest.stored_at:%Y-%m-%d %H:%M}. Set the clock. If it is right now, this passes by itself."
    ]


def disk_bytes(warehouse: Warehouse) -> dict[str, int]:
    def size(prefix: str) -> int:
        return sum(entry.size for entry in warehouse.store.list(prefix))

    store, tables = warehouse.store, size(OBJECTS)
    if store.folder and warehouse.marker.format == FORMAT:
        # The days' open files are links to files that are counted already.
        tables += sum(size(f"{OPEN_TABLES}{view}/") for view in VIEWS)
    else:
        tables += size(OPEN_TABLES)
    return {"raw": size("raw/"), "tables": tables, "dagster": size("dagster/")}


def _unread(warehouse: Warehouse, prefix: str, known: set[str]) -> int:
    return sum(key not in known and RawFile.named(key) is not None for key in warehouse.store.keys(prefix))
