"""The feeds' days in a publish: their records and files, their months, and the indicators summed from them."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable
from datetime import date
from functools import partial

import duckdb

from ioclake.catalog import TABLES
from ioclake.catalog.declared import FEED_LOG
from ioclake.catalog.feed_days import TRIED_DAYS
from ioclake.catalog.indicators import SUMMARY_TABLES, SUMMARY_VERSION
from ioclake.settings import Settings
from ioclake.storage.commits import Files, fingerprint, repaired
from ioclake.storage.day_records import DayRecord, day_named
from ioclake.storage.derive import Draft
from ioclake.storage.joining import put_joined
from ioclake.storage.manifest import MONTHS, keys_of
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.feeds.packages import day_lock
from ioclake_pipelines.feeds.parse import reparse
from ioclake_pipelines.feeds.property_names import recorded_names
from ioclake_pipelines.feeds.tried_days import tried_rows
from ioclake_pipelines.publish.indicator_summary import summary_files

SUMMARY = "summary"
# A month is a second copy of its days. That is worth it only while opening a day's file costs more than reading it.
_SMALL_DAY_BYTES = 256 << 10


def repair_days(warehouse: Warehouse) -> list[str]:
    """Repair each day whose record or tables are damaged or missing. Returns a sentence for each such file.

    A day that was read with other property names than the warehouse now has is parsed again too.
    """
    days = warehouse.days()
    faults = warehouse.faults(key for record in days.records.values() for key in keys_of(record.files))
    names, loaded = recorded_names(warehouse), [one for one in days.records.values() if one.revision]
    stale = [one for one in loaded if faults.keys() & keys_of(one.files) or one.property_names != names]
    reparse(warehouse, [(one.feed, one.day) for one in stale])
    return [*map(repaired, faults.values()), *(repair_day_records(warehouse) if days.lost else ())]


def repair_day_records(warehouse: Warehouse, found: Collection[str] = ()) -> list[str]:
    """Repair the records that are lost, and those among `found`, the damaged files that `verify` named.

    Only `verify` finds a record that decayed on disk, since its size and times stay as they were.
    """
    days = warehouse.days()
    records = days.records
    lost = {key: named for key in sorted({*days.lost, *found}) if (named := day_named(key))}
    for key, (feed, day) in lost.items():
        with day_lock(warehouse, feed, day):
            # The last published copy knows the tables, which are all there is of a day whose package is damaged too.
            if warehouse.read_if_intact(key, DayRecord) is None:
                warehouse.commit(key, records.get(key) or DayRecord(feed=feed, day=day))
    reparse(warehouse, lost.values())
    return describe_repaired(lost)


def describe_repaired(found: Iterable[str], left: Container[str] = ()) -> list[str]:
    """A sentence for each of the damaged files `found`, but for those that are `left` damaged."""
    return [f"{key} was damaged or missing. It has been remade." for key in found if key not in left]


def derive_days(draft: Draft, settings: Settings) -> None:
    """Show the days committed so far, with the indicators summed from exactly those."""
    warehouse = draft.warehouse
    days = warehouse.days(draft.manifest)
    draft.manifest.days = days.versioned
    versions = {key: version for key, (version, _) in days.versioned.items()}
    draft.derive(
        TRIED_DAYS.name,
        "",
        TRIED_DAYS.version,
        versions,
        lambda: warehouse.put_rows(TRIED_DAYS, tried_rows(days.records.values())),
    )
    _derive_months(draft)
    _derive_summary(draft, settings)


def _derive_months(draft: Draft) -> None:
    """Join the small days of each month that is over."""
    warehouse, records = draft.warehouse, [record for _, record in draft.manifest.days.values()]
    current = max((record.day for record in records), default=date.min).replace(day=1)
    months: dict[tuple[str, str], list[str]] = defaultdict(list)
    for record in records:
        if record.day < current:
            for table, keys in record.files.items():
                months[table, f"feed={record.feed}/month={record.day.year}-{record.day.month:02}"] += keys

    def build(table: str, month: str, keys: list[str]) -> Files:
        return {table: [put_joined(warehouse, TABLES[table], keys, month)]}

    small = []
    for (table, month), keys in months.items():
        name = f"{table}/{month}"
        joined = name in draft.parts(MONTHS) and draft.parts(MONTHS)[name].inputs == keys
        if joined or (len(keys) > 1 and _size(warehouse, keys) < len(keys) * _SMALL_DAY_BYTES):
            small.append(name)
            draft.derive(MONTHS, name, TABLES[table].version, keys, partial(build, table, month, keys), keys)
    draft.put(MONTHS, {name: draft.parts(MONTHS)[name] for name in small})


def _size(warehouse: Warehouse, keys: list[str]) -> int:
    return sum(entry.size for entry in warehouse.store.stat(keys).values())


def _derive_summary(draft: Draft, settings: Settings) -> None:
    warehouse, part = draft.warehouse, draft.parts(SUMMARY).get("")
    # Ids are found by DuckDB's hash(), which another release may work out otherwise.
    version = fingerprint(SUMMARY_VERSION, duckdb.__version__, [table.version for table in SUMMARY_TABLES])
    files = draft.manifest.day_files() | draft.manifest.files_of(FEED_LOG.name)

    def build() -> Files:
        earlier = draft.before.day_files() | part.files if part and part.version == version else {}
        return summary_files(warehouse, settings, files, earlier if warehouse.intact(earlier) else {})

    draft.derive(SUMMARY, "", version, files, build)
