"""Remaking everything from raw/."""

from collections.abc import Callable
from datetime import date, datetime

from ioclake.catalog.views import materialize
from ioclake.settings import Settings
from ioclake.sources.feeds import Feed
from ioclake.storage.commits import PUBLISHED, TablesRecord
from ioclake.storage.day_records import DayRecord
from ioclake.storage.logs import publish_logs
from ioclake.storage.warehouse import MARKER, DamagedFile, RawFile, Warehouse, file_sha256, missing
from ioclake_pipelines.enrichment.reports import BATCHES_READ, publish_reports
from ioclake_pipelines.feeds.load import day_lock, parse_day, stored_days
from ioclake_pipelines.publish.indicators import publish_catalog, publish_indicators
from ioclake_pipelines.publish.vacuum import SUPERSEDED


def rebuild(
    warehouse: Warehouse, settings: Settings, on_progress: Callable[[int, int], None]
) -> tuple[list[str], list[DayRecord]]:
    """Returns a sentence for each damaged or missing file, and the days' records."""
    damage = _verify(warehouse)
    _drop_damaged_records(warehouse)
    earlier = warehouse.day_records()
    held: set[tuple[Feed, date]] = {*stored_days(warehouse), *((one.feed, one.day) for one in earlier if one.revision)}
    records = []
    for feed, day in sorted(held):
        with day_lock(warehouse, feed, day):
            records.append(parse_day(warehouse, feed, day, force=True))
        on_progress(len(records), len(held))
    present = {entry.key for entry in warehouse.store.list("raw/")}
    damage += [str(missing(one.revision)) for one in earlier if one.revision and one.revision not in present]
    publish_indicators(warehouse, settings, force=True)
    damage += publish_reports(warehouse, settings, force=True)
    damage += publish_logs(warehouse, force=True)
    materialize(warehouse, settings, force=True)
    damage += publish_catalog(warehouse, settings)
    return list(dict.fromkeys(damage)), records


def _verify(warehouse: Warehouse) -> list[str]:
    damage = []
    for entry in warehouse.store.list("raw/"):
        if file := RawFile.named(entry.key):
            try:
                with warehouse.store.local(file.key) as path:
                    file.verify(file_sha256(path))
            except DamagedFile as error:
                damage.append(str(error))
        elif entry.key != MARKER and not entry.key.rpartition("/")[2].startswith("."):
            damage.append(f"{entry.key} was not written by ioclake, and is not read. `ioclake import` loads packages.")
    return damage


def _drop_damaged_records(warehouse: Warehouse) -> None:
    shapes: dict[str, type] = {entry.key: DayRecord for entry in warehouse.store.list("commits/days/")}
    shapes |= dict.fromkeys(PUBLISHED, TablesRecord) | {SUPERSEDED: dict[str, datetime], BATCHES_READ: list[str]}
    for key, shape in shapes.items():
        try:
            warehouse.read(key, shape)
        except DamagedFile:
            warehouse.store.delete(key)
