"""Checking stored files against their checksums, and remembering what was found. Nothing here changes a table."""

import itertools
import zlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from datetime import date
from typing import Any

import msgspec

from ioclake import calendar
from ioclake.catalog.feeds import LISTINGS
from ioclake.catalog.indicators import STIX_ID_DAYS
from ioclake.catalog.views import CATALOG, CATALOG_RECORD, CatalogRecord
from ioclake.errors import UsageError
from ioclake.storage.commits import DAY_INDEX, INDICATORS, OPEN_TABLES, REPAIR, TablesRecord, is_content_named, unsealed
from ioclake.storage.day_index import read_days
from ioclake.storage.day_records import DAYS, DayRecord
from ioclake.storage.warehouse import (
    FORMAT,
    MARKER,
    DamagedFile,
    Marker,
    RawFile,
    Warehouse,
    file_sha256,
    published_records,
)
from ioclake_pipelines.enrichment.reports import known_batches
from ioclake_pipelines.feeds.packages import PACKAGES, day_of
from ioclake_pipelines.feeds.parse import superseded
from ioclake_pipelines.publish.open_tables import OPEN_RECORD, OpenRecord

FINDINGS = "commits/verified.json"
SLICES = 30

Damage = dict[str, str]
"""A sentence for each damaged or missing file, by key."""


class Findings(msgspec.Struct, kw_only=True):
    damaged: list[str] = []
    """Suspects, which are looked at again whenever somebody asks."""
    accepted: list[str] = []
    """Raw files that a person has given up."""
    slice: int = 0
    """The next to check."""
    sliced_on: date | None = None


def read_findings(warehouse: Warehouse) -> Findings:
    return warehouse.read_if_sound(FINDINGS, Findings) or Findings()


class Inventory:
    """The files that are there, and those that the records say should be."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse, store = warehouse, warehouse.store
        days, cache = read_days(warehouse), warehouse.cache()
        self.days = list(days.records.values())
        self.records = {key: warehouse.read_if_sound(key, TablesRecord) for key in published_records()}
        self._open = (warehouse.read_if_sound(OPEN_RECORD, OpenRecord) or OpenRecord()).files
        self._catalog = (warehouse.read_if_sound(CATALOG_RECORD, CatalogRecord) or CatalogRecord()).sha256
        self._accepted = set(read_findings(warehouse).accepted)
        self.keys = {MARKER, *days.lost, *cache.views.values(), *cache.packs, *self._open, *known_batches(warehouse)}
        self.keys.update(key for key in itertools.chain(store.keys("raw/"), store.keys("commits/")) if "/." not in key)
        for day in self.days:
            self.keys.update(day.parsed, filter(None, [day.revision]), *day.files.values())
        for key, record in self.records.items():
            if record:
                self.keys.update(record.damaged, *record.files.values(), *record.inputs.values())
            elif warehouse.is_lost(key):
                self.keys.add(key)
        if self._catalog:
            self.keys.add(CATALOG)
        # Each of these records is written before what it accounts for, which would pass unchecked without it.
        open_files = [key for key in store.keys(OPEN_TABLES) if key.endswith(".parquet")]
        if self._open:
            self.keys.update(open_files)
        if warehouse.marker.format == FORMAT and not all(map(is_content_named, open_files)):
            self.keys.update([OPEN_RECORD, CATALOG_RECORD])
        if (summed := self.records[INDICATORS]) and {LISTINGS.name, STIX_ID_DAYS.name} <= summed.files.keys():
            self.keys.add(DAY_INDEX)

    def examine(self, keys: Iterable[str], on_file: Callable[[], None] = lambda: None) -> Damage:
        def problem(key: str) -> str | None:
            try:
                self._check(key)
            except DamagedFile as error:
                harmless = key in self._accepted or (
                    key.startswith(PACKAGES) and RawFile.named(key) and superseded(self._warehouse, key)
                )
                return None if harmless else self._advice(key, str(error))
            finally:
                on_file()
            return None

        wanted = sorted(self.keys.intersection(keys))
        return {key: why for key, why in zip(wanted, self._warehouse.store.each(problem, wanted), strict=True) if why}

    def _advice(self, key: str, sentence: str) -> str:
        if key.startswith(PACKAGES) and RawFile.named(key) and calendar.in_window(day := day_of(key)[1]):
            marked = any(key in record.unreadable for record in self.days)
            advice = "`ioclake run` downloads it again" if marked else "`ioclake verify --repair` marks it for download"
            return sentence.replace("Restore it from a backup", f"{advice}, until {calendar.retrievable_until(day)}")
        return sentence

    def _check(self, key: str) -> None:
        warehouse = self._warehouse
        if file := RawFile.named(key):
            warehouse.check_raw(file)
        elif key == MARKER:
            self._check_marker()
        elif key.startswith("raw/"):
            raise DamagedFile(f"{key} was not written by ioclake, and is not read. `ioclake import` loads packages.")
        elif key.startswith("commits/"):
            shape: Any = DayRecord if key.startswith(DAYS) else TablesRecord if key in self.records else msgspec.Raw
            if key.endswith(".json") and warehouse.read(key, shape) is None:
                raise DamagedFile(f"{key} is missing. {REPAIR}")
        elif key == CATALOG:
            self._compare(key, self._catalog)
        elif key in self._open:
            self._compare(key, [self._open[key].sha256])
        elif is_content_named(key):
            warehouse.check_file(key)
        else:
            raise DamagedFile(f"{key} is not part of its table, and readers of the folder get its rows. {REPAIR}")

    def _check_marker(self) -> None:
        with suppress(FileNotFoundError, ValueError):
            msgspec.json.decode(unsealed(self._warehouse.store.read(MARKER)), type=Marker)
            return
        raise DamagedFile(f"{MARKER} is damaged or missing. {REPAIR}")

    def _compare(self, key: str, checksums: list[str]) -> None:
        try:
            with self._warehouse.store.local(key) as path:
                if not file_sha256(path).startswith(tuple(checksums)):
                    raise DamagedFile(f"{key} is damaged: its checksum differs. {REPAIR}")
        except FileNotFoundError:
            raise DamagedFile(f"{key} is missing. {REPAIR}") from None


def verify(
    warehouse: Warehouse, on_progress: Callable[[int, int], None] = lambda done, total: None
) -> tuple[int, Damage]:
    """Check every file. Returns how many there are, and what is wrong."""
    inventory, done = Inventory(warehouse), itertools.count(1)
    total = len(inventory.keys)
    return total, confirm(warehouse, inventory.examine(inventory.keys, lambda: on_progress(next(done), total)))


def check_slice(warehouse: Warehouse) -> Damage:
    """Check a thirtieth of the files for each day since the last time, and the packages that will soon expire."""
    findings, today = read_findings(warehouse), calendar.today()
    if findings.sliced_on == today:
        return {}
    count = min(max((today - (findings.sliced_on or today)).days, 1), SLICES)
    slices = {(findings.slice + number) % SLICES for number in range(count)}
    inventory = Inventory(warehouse)
    keys = [key for key in inventory.keys if zlib.crc32(key.encode(errors="replace")) % SLICES in slices]
    keys += [
        day.revision
        for day in inventory.days
        if day.revision and calendar.urgent_from(day.day) <= today <= calendar.retrievable_until(day.day)
    ]
    found = confirm(warehouse, inventory.examine(key for key in keys if not is_stray(key)))
    with warehouse.store.lock("verify"):
        findings = read_findings(warehouse)
        findings.slice, findings.sliced_on = (findings.slice + count) % SLICES, today
        warehouse.commit(FINDINGS, findings)
    return found


def confirm(warehouse: Warehouse, suspects: Iterable[str], *, accept: bool = False) -> Damage:
    """Look again at these, and at what was known, while no publish is replacing files. Then tell `status` of them.

    Someone who may only read, or whose warehouse would have to be upgraded, gets the answer and records nothing.
    """
    suspects = {*suspects, *read_findings(warehouse).damaged}
    if not suspects:
        return {}
    with ExitStack() as locks:
        writable = False
        if warehouse.marker.format == FORMAT:
            with suppress(OSError, UsageError):
                for name in ("open-tables", "catalog", "verify"):
                    locks.enter_context(warehouse.store.lock(name))
                writable = True
        found = Inventory(warehouse).examine(suspects)
        if writable:
            findings = read_findings(warehouse)
            if accept:
                findings.accepted += filter(RawFile.named, found)
                found = {key: why for key, why in found.items() if not RawFile.named(key)}
            findings.damaged = [key for key in found if not is_stray(key)]
            with suppress(OSError):  # a full disk must not hide the answer
                warehouse.commit(FINDINGS, findings)
        return found


def is_stray(key: str) -> bool:
    return key.startswith("raw/") and key != MARKER and not RawFile.named(key)
