"""The whole-warehouse tables. Each step does nothing when its inputs have not changed, and mends what it builds on."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from ioclake.catalog.feed_days import TRIED_DAYS
from ioclake.catalog.feeds import DAY_TABLES
from ioclake.catalog.indicators.outdated import RULES
from ioclake.catalog.views import write_catalog
from ioclake.errors import IoclakeError
from ioclake.settings import Settings
from ioclake.storage.commits import CACHE, DAY_INDEX, INDICATORS, REPORTS, TablesRecord
from ioclake.storage.compaction import pack_days
from ioclake.storage.day_index import read_days
from ioclake.storage.logs import publish_logs
from ioclake.storage.warehouse import LOGS, DamagedFile, Warehouse, merged
from ioclake_pipelines.enrichment.reports import publish_reports
from ioclake_pipelines.feeds.outdated import parse_outdated_days
from ioclake_pipelines.feeds.quality import tried_rows
from ioclake_pipelines.publish.days import add_columns, mend_day_records, mend_day_tables
from ioclake_pipelines.publish.indicator_summary import summary_files
from ioclake_pipelines.publish.open_tables import write_open_tables
from ioclake_pipelines.publish.vacuum import files_in_use, vacuum


def publish_indicators(warehouse: Warehouse, settings: Settings, *, force: bool = False) -> list[str]:
    """Show readers the days committed so far, with the indicators summed from exactly those. Returns any damage."""
    warehouse.upgrade()
    damage = mend_day_records(warehouse)
    if RULES not in (warehouse.read_if_sound(INDICATORS, TablesRecord) or TablesRecord()).parts:
        parse_outdated_days(warehouse)
    try:
        with _blaming_files(warehouse):
            _publish_days(warehouse, settings, force=force)
    except DamagedFile as error:
        damage.append(error.mended)
        _mend_indicators(warehouse, settings)
    # No view opens while any record is lost.
    if warehouse.read_if_sound(REPORTS, TablesRecord) is None:
        damage += publish_reports(warehouse, settings)
    lost = [log for log in LOGS if warehouse.read_if_sound(log.record, TablesRecord) is None]
    return damage + publish_logs(warehouse, lost)


def publish_catalog(warehouse: Warehouse, settings: Settings, *, force: bool = False) -> list[str]:
    """Renew catalog.duckdb and the open tables, then delete what nothing has needed for a while.

    Every command that changes a table ends with this. Returns any damage found.
    """
    damage = publish_logs(warehouse)
    try:
        with _blaming_files(warehouse):
            write_catalog(warehouse, settings, force=force)
            write_open_tables(warehouse, settings, force=force)
    except DamagedFile as error:
        damage += [error.mended, *mend_day_records(warehouse)]
        _mend_indicators(warehouse, settings)
        damage += publish_reports(warehouse, settings, mend=True) + publish_logs(warehouse, force=True)
        write_catalog(warehouse, settings)
        write_open_tables(warehouse, settings)
    vacuum(warehouse, settings)
    return damage


@contextmanager
def _blaming_files(warehouse: Warehouse) -> Iterator[None]:
    """DuckDB also opens files that nothing is built on, and so none has checked. If it fails, they are checked now."""
    try:
        yield
    except DamagedFile:
        raise
    except (IoclakeError, duckdb.Error):
        warehouse.store.each(warehouse.check_file, files_in_use(warehouse))
        raise


def _publish_days(warehouse: Warehouse, settings: Settings, *, force: bool) -> None:
    add_columns(warehouse)
    with warehouse.store.lock("indicators"):
        before = None if force else warehouse.read_if_sound(INDICATORS, TablesRecord)
        days = read_days(warehouse)
        records = list(days.records.values())
        day_files = merged(record.files for record in records)
        earlier = before.files if before and RULES in before.parts else {}
        summary = summary_files(warehouse, settings, day_files, earlier)
        tried = warehouse.put_rows(TRIED_DAYS, tried_rows(records))
        after = TablesRecord(files=day_files | summary | tried, parts={RULES: summary})
        if days.changed:  # first, so that published days without an index can only mean that it was lost
            warehouse.commit(DAY_INDEX, days.current)
        if after != before:
            warehouse.commit(INDICATORS, after)
        if after != before or not warehouse.cache().packs:
            pack_days(warehouse, {table.name: day_files.get(table.name, []) for table in DAY_TABLES})


def _mend_indicators(warehouse: Warehouse, settings: Settings) -> None:
    warehouse.store.delete(CACHE)
    mend_day_tables(warehouse)
    _publish_days(warehouse, settings, force=True)
