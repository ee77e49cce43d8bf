"""Checking stored files against their checksums, and remembering what was found. Nothing here changes a table."""

import itertools
import zlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from datetime import date
from typing import Any

import msgspec

from ioclake import calendar
from ioclake.catalog.views import CATALOG
from ioclake.errors import UsageError
from ioclake.storage.commits import REPAIR, unsealed
from ioclake.storage.day_records import DAYS, DayRecord
from ioclake.storage.derive import Draft
from ioclake.storage.manifest import MANIFEST, OBJECTS, Manifest, keys_of
from ioclake.storage.warehouse import MARKER, DamagedFile, Marker, RawFile, Warehouse
from ioclake_pipelines.feeds.packages import PACKAGES, day_of
from ioclake_pipelines.feeds.parse import superseded
from ioclake_pipelines.publish.outputs import is_as_written, stored_outputs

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
    return warehouse.read_if_intact(FINDINGS, Findings) or Findings()


class Inventory:
    """The files that are there, and those that the records say should be."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse, store = warehouse, warehouse.store
        self.manifest = manifest = warehouse.manifest_if_intact()
        days = warehouse.days(manifest)
        self.days = list(days.records.values())
        self._accepted = set(read_findings(warehouse).accepted)
        self.keys = {MARKER, MANIFEST, *days.lost, *manifest.objects(), *manifest.damaged}
        self.keys.update(*map(manifest.inputs_of, manifest.parts))
        self.keys.update(key for key in itertools.chain(store.keys("raw/"), store.keys("commits/")) if "/." not in key)
        for day in self.days:
            self.keys.update(day.parsed, filter(None, [day.revision]), keys_of(day.files))
        if manifest.shown:
            self.keys.update(manifest.outputs, stored_outputs(store))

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
            shape: Any = DayRecord if key.startswith(DAYS) else Manifest if key == MANIFEST else msgspec.Raw
            if key.endswith(".json") and warehouse.read(key, shape) is None:
                raise DamagedFile(f"{key} is missing. {REPAIR}")
        elif key == CATALOG and (sentence := moved(warehouse, self.manifest)):
            raise DamagedFile(sentence)
        elif key in self.manifest.outputs:
            self._check_output(key)
        elif key.startswith(OBJECTS):
            with warehouse.checked(key):
                pass
        else:
            raise DamagedFile(f"{key} is not part of its table, and readers of the folder get its rows. {REPAIR}")

    def _check_marker(self) -> None:
        with suppress(FileNotFoundError, ValueError):
            msgspec.json.decode(unsealed(self._warehouse.store.read(MARKER)), type=Marker)
            return
        raise DamagedFile(f"{MARKER} is damaged or missing. {REPAIR}")

    def _check_output(self, key: str) -> None:
        try:
            if not is_as_written(self._warehouse.store, key, self.manifest.outputs[key]):
                raise DamagedFile(f"{key} is damaged: its checksum differs. {REPAIR}")
        except FileNotFoundError:
            raise DamagedFile(f"{key} is missing. {REPAIR}") from None


def moved(warehouse: Warehouse, manifest: Manifest) -> str | None:
    if manifest.shown and manifest.shown.home != warehouse.store.location:
        return (
            f"{CATALOG} still reads the files at {manifest.shown.home}, from where the warehouse was moved or copied. "
            "Any command that writes repairs that, such as `ioclake rebuild --catalog-only`."
        )
    return None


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

    Someone who may only read gets the answer and records nothing.
    """
    suspects = {*suspects, *read_findings(warehouse).damaged}
    if not suspects:
        return {}
    with ExitStack() as locks:
        writable = False
        with suppress(OSError, UsageError):
            for name in ("publish", "verify"):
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
                if any(key.startswith(OBJECTS) for key in found):
                    with suppress(DamagedFile):
                        Draft(warehouse).swap()  # readers then no longer take a file that decayed for checked
        return found


def is_stray(key: str) -> bool:
    return key.startswith("raw/") and key != MARKER and not RawFile.named(key)
