"""The whole-warehouse tables. Each step does nothing when its inputs have not changed."""

from typing import Any

from ioclake.catalog.feed_days import TRIED_DAYS
from ioclake.catalog.indicators import SUMMARY
from ioclake.catalog.views import write_catalog
from ioclake.settings import Settings
from ioclake.storage.commits import INDICATORS, TablesRecord
from ioclake.storage.day_records import DayRecord
from ioclake.storage.logs import publish_logs
from ioclake.storage.warehouse import RawFile, Warehouse, merged
from ioclake_pipelines.publish.indicator_summary import RULES, summarise
from ioclake_pipelines.publish.vacuum import vacuum


def publish_indicators(warehouse: Warehouse, settings: Settings, *, force: bool = False) -> None:
    """Show readers the days committed so far, together with the indicators summed from exactly those."""
    with warehouse.store.lock("indicators"):
        before = TablesRecord() if force else warehouse.tables(INDICATORS)
        records = warehouse.day_records()
        day_files = merged(record.files for record in records)
        earlier = before.files if RULES in before.parts else {}
        summary = {SUMMARY.name: summarise(warehouse, settings, day_files, earlier)}
        tried = warehouse.put_rows(TRIED_DAYS, [_tried(record) for record in records])
        after = TablesRecord(files=day_files | summary | tried, parts={RULES: summary})
        if after != before:
            warehouse.commit(INDICATORS, after)


def publish_catalog(warehouse: Warehouse, settings: Settings) -> list[str]:
    """Renew catalog.duckdb, then delete what nothing has needed for a while. Returns any damage found."""
    damage = publish_logs(warehouse)
    write_catalog(warehouse, settings)
    vacuum(warehouse, settings)
    return damage


def _tried(record: DayRecord) -> dict[str, Any]:
    row: dict[str, Any] = {
        "feed": record.feed,
        "feed_date": record.day,
        "status": record.status,
        "note": record.problem or " ".join(record.warnings) or None,
        "kept": bool(record.revision or record.unreadable),
    }
    if revision := RawFile.named(record.revision or ""):
        row |= {"source": revision.label, "objects": record.objects}
        row |= {"listings": record.listings, "rejects": record.rejects}
    return row
