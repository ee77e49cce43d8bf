"""The only code that knows the formats before 3.

raw/ is the same in all of them, and the tables are derived from it again. So this only takes over what raw/ cannot
tell: how each day's downloads went, and which tables hold a raw file that has since been lost.
"""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from pathlib import PurePath

import msgspec
from msgspec.structs import replace

from ioclake.catalog import LOGS
from ioclake.catalog.feeds import LISTINGS
from ioclake.quota import ledger
from ioclake.storage.commits import Files, sealed
from ioclake.storage.day_records import DayRecord, Parsed
from ioclake.storage.derive import Draft, publish
from ioclake.storage.logs import store_rows, table_rows
from ioclake.storage.manifest import MANIFEST, OBJECTS, Manifest, Part
from ioclake.storage.table import Log
from ioclake.storage.warehouse import FORMAT, DamagedFile, Warehouse, fingerprint, write_marker
from ioclake_pipelines.enrichment.reports import ANSWERED, BATCHES

_OLD_RECORDS = ["indicators", "cache", "catalog", "open_tables", "superseded", "days", "reports", "batches"]
_FORMAT_1_TABLE = re.compile(r"tables/(.*/[0-9a-f]{32}\.parquet)")
_FORMAT_1_KEY = re.compile(rb'"tables/(?=[^"]*/[0-9a-f]{32}\.parquet")')


class _Tables(msgspec.Struct):
    files: Files = {}
    parts: dict[str, Files] = {}
    inputs: dict[str, list[str]] = {}
    """The raw files behind each part. Format 1 did not keep them."""
    damaged: list[str] = []


class _DayIndex(msgspec.Struct):
    days: dict[str, tuple[str, DayRecord]] = {}


def migrate(warehouse: Warehouse) -> None:
    """No file that the old catalog reads is touched, so it gives the old rows until the next publish."""
    store = warehouse.store
    if warehouse.marker.format < FORMAT:
        store.write(MANIFEST, sealed(msgspec.json.encode(Manifest(recipes={}))))
        write_marker(store, replace(warehouse.marker, format=FORMAT))  # from here on, an older ioclake stays out
        warehouse.marker = warehouse.read_marker()
    held = set(store.keys("commits/"))
    if old := held & {f"commits/{name}.json" for name in (*_OLD_RECORDS, *(log.folder for log in LOGS))}:
        _from_format_1(warehouse, held)
        _complete_days(warehouse)
        publish(warehouse, _take_over)
        store.each(store.delete, sorted(old))


def _from_format_1(warehouse: Warehouse, records: set[str]) -> None:
    """It kept the tables' files in tables/, and its records had no checksum."""
    store = warehouse.store
    tables = filter(None, map(_FORMAT_1_TABLE.fullmatch, store.keys("tables/")))
    store.each(lambda found: store.copy(found[0], OBJECTS + found[1]), tables)

    def seal(key: str) -> None:
        with suppress(msgspec.DecodeError):
            record = msgspec.json.decode(data := store.read(key))
            if isinstance(record, dict) and not re.search(rb'"checksum":|[0-9a-f]{64}"}$', data[-80:]):
                store.write(key, sealed(_FORMAT_1_KEY.sub(f'"{OBJECTS}'.encode(), data)))

    store.each(seal, records)


def _complete_days(warehouse: Warehouse) -> None:
    """Format 2 had a copy of each day's record. Format 1 knew only the revision that was loaded."""
    index, held = warehouse.read_if_intact("commits/days.json", _DayIndex) or _DayIndex(), warehouse.days().records
    for key, record in ({key: record for key, (_, record) in index.days.items()} | held).items():
        if record.revision and record.revision not in record.parsed:
            digest = "".join(PurePath(one).stem[:12] for one in record.files.get(LISTINGS.name, ()))
            record = replace(record, parsed=record.parsed | {record.revision: Parsed(record.listings, digest)})
        if record != held.get(key):
            warehouse.commit(key, record)


def _take_over(draft: Draft) -> None:
    """The old tables become parts that are due to be derived again. One whose raw file is lost is then kept."""
    warehouse = draft.warehouse
    for log in LOGS:
        if old := warehouse.read_if_intact(f"commits/{log.folder}.json", _Tables):
            if not old.inputs and warehouse.intact(old.files):
                _repair_format_1_log(warehouse, log, old.files)
            draft.put(log.name, {name: Part("", old.parts[name], inputs=keys) for name, keys in old.inputs.items()})
            draft.manifest.damaged = sorted({*draft.manifest.damaged, *old.damaged})
    if old := warehouse.read_if_intact("commits/reports.json", _Tables):
        inputs = old.inputs or _format_1_inputs(warehouse, old)
        batches = {name: [key for key in keys if key.startswith(BATCHES)] for name, keys in inputs.items()}
        draft.put(ANSWERED, {name: Part("", old.parts[name], inputs=keys) for name, keys in batches.items() if keys})
        draft.manifest.damaged = sorted({*draft.manifest.damaged, *old.damaged})


def _format_1_inputs(warehouse: Warehouse, reports: _Tables) -> dict[str, list[str]]:
    """It read each day's rounds in twenties, and kept only a fingerprint of each part's files."""
    inputs = {}
    rounds = ledger.rounds(warehouse, known=warehouse.read_if_intact("commits/batches.json", list[str]) or [])
    for _, group in groupby(rounds, lambda one: one.day):
        keys = [one.file.key for one in group]
        for last in range(len(keys)):
            some = keys[last - last % 20 : last + 1]
            if (name := fingerprint(1, some)) in reports.parts:
                inputs[name] = some
    return inputs


def _repair_format_1_log(warehouse: Warehouse, log: Log, files: Files) -> None:
    """It did not keep which files it had read. It had one row a file, with a time of its own."""
    rows = defaultdict(list)
    for row in table_rows(warehouse, files):
        rows[row["recorded_at"]].append(row)
    for file in warehouse.raw_files(log.prefix) if rows else ():
        with suppress(DamagedFile):
            first = msgspec.json.decode(warehouse.read_raw(file).splitlines()[0])
            rows.pop(datetime.fromisoformat(first["recorded_at"]), None)
    for at, lost in rows.items():
        store_rows(warehouse, log, lost, "entry", at)
