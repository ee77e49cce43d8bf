"""What `status` needs to know of the stored files. All of it only reads."""

import shlex
from datetime import timedelta

from ioclake import calendar
from ioclake.catalog import LOGS
from ioclake.catalog.views import CATALOG
from ioclake.storage.folder import FolderStore
from ioclake.storage.manifest import MANIFEST, OBJECTS
from ioclake.storage.warehouse import FORMAT, RawFile, Warehouse, fingerprint
from ioclake.text import counted
from ioclake_pipelines.enrichment.reports import ANSWERED, BATCHES
from ioclake_pipelines.publish.open_tables import OPEN_TABLES
from ioclake_pipelines.publish.outputs import stored_outputs
from ioclake_pipelines.publish.verify import Inventory, moved, read_findings

# The machines that share a warehouse on S3 need not agree more closely.
_CLOCK_TOLERANCE = timedelta(hours=1)


def known_damage(warehouse: Warehouse) -> list[str]:
    """What was found damaged, and still is, and what has changed since it was written and is damaged now."""
    manifest = warehouse.manifest_if_intact()
    days = warehouse.days(manifest)
    suspects = {*read_findings(warehouse).damaged, *days.lost, *manifest.damaged, *warehouse.faults(manifest.objects())}
    suspects.update(key for day in days.records.values() for key in day.unreadable if key in day.parsed)
    if manifest is not warehouse.latest and warehouse.marker.format == FORMAT:
        suspects.add(MANIFEST)
    if manifest.shown:
        held = stored_outputs(warehouse.store)
        suspects.update(key for key, output in manifest.outputs.items() if held.get(key) != output.version)
        suspects.update([CATALOG] if moved(warehouse, manifest) else [])
    return list(Inventory(warehouse).examine(suspects).values()) if suspects else []


def unpublished(warehouse: Warehouse) -> list[str]:
    """What is stored, other than feed days, and is not yet shown to every reader."""
    manifest, found = warehouse.manifest_if_intact(), []

    def unread(name: str, prefix: str) -> int:
        known = manifest.inputs_of(name).union(manifest.damaged)
        return sum(key not in known and RawFile.named(key) is not None for key in warehouse.store.keys(prefix))

    if count := unread(ANSWERED, BATCHES):
        found.append(f"{counted(count, 'batch', 'batches')} of answers")
    found += [f"{counted(count, 'file')} in {log.prefix}" for log in LOGS if (count := unread(log.name, log.prefix))]
    if (files := manifest.files()) and not (manifest.shown and manifest.shown.files == fingerprint(files)):
        found.append(f"the latest changes, in {CATALOG} and {OPEN_TABLES}")
    return [f"Stored but not yet published: {', '.join(found)}. `ioclake run` publishes them."] if found else []


def open_to_others(warehouse: Warehouse) -> list[str]:
    if isinstance(warehouse.store, FolderStore) and warehouse.store.is_open_to_others():
        return [
            "Every user of this machine can read the warehouse, with its sightings of who visited what. "
            f"To keep it to its owner and group: chmod o-rwx {shlex.quote(warehouse.store.location)}"
        ]
    return []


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

    return {"raw": size("raw/"), "tables": size(OBJECTS) + size(OPEN_TABLES), "dagster": size("dagster/")}
