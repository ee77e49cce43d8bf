"""The whole-warehouse tables. Each step does nothing when its inputs have not changed."""

from typing import Any

import duckdb

from ioclake.catalog import working_views, write_catalog
from ioclake.engine import literal
from ioclake.errors import IoclakeError
from ioclake.records import INDICATORS, DayRecord, Files, TablesRecord
from ioclake.settings import Settings
from ioclake.suppressions import publish_suppressions
from ioclake.tables.declaration import sql_text
from ioclake.tables.feeds import TRIED_DAYS
from ioclake.warehouse import RawFile, Warehouse, fingerprint, merged
from ioclake_pipelines.cleanup import clean_up


def publish_indicators(warehouse: Warehouse, settings: Settings, *, force: bool = False) -> None:
    """Show readers the days committed so far, together with the indicators summed from exactly those."""
    with warehouse.store.lock("indicators"):
        before = TablesRecord() if force else warehouse.tables(INDICATORS)
        records = warehouse.day_records()
        day_files = merged(record.files for record in records)
        inputs = fingerprint(day_files, sql_text("_histories_on"), sql_text("_is_private"))
        histories = before.parts.get(inputs) or build_table(
            warehouse, settings, "_histories", ["_histories_on"], day_files
        )
        tried = warehouse.put_rows(TRIED_DAYS, [_tried(record) for record in records])
        after = TablesRecord(files=day_files | histories | tried, parts={inputs: histories})
        if after != before:
            warehouse.commit(INDICATORS, after)


def publish_catalog(warehouse: Warehouse, settings: Settings) -> list[str]:
    """Renew catalog.duckdb, then delete what nothing has needed for a while. Returns any damage found."""
    damage = publish_suppressions(warehouse)
    write_catalog(warehouse, settings)
    clean_up(warehouse, settings)
    return damage


def build_table(warehouse: Warehouse, settings: Settings, table: str, views: list[str], files: Files) -> Files:
    """Store the result of `sql/build<table>.sql`, run on views of the given files."""
    with working_views(warehouse, settings, views, files) as connection, warehouse.store.scratch.folder() as folder:
        path = folder / "table.parquet"
        try:
            connection.execute(f"COPY ({sql_text(f'build{table}')}) TO {literal(str(path))} (COMPRESSION zstd)")
        except duckdb.OutOfMemoryException as error:
            raise IoclakeError(
                "Publishing ran out of memory or disk. Raise IOCLAKE_MEMORY_MB, or free disk."
            ) from error
        except duckdb.IOException as error:
            raise IoclakeError(f"Publishing failed: {error}") from error
        return {table: [warehouse.put_table(table, path)]}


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
