"""Every day's record from one file. Only those written since the last publish are read by themselves."""

import re
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from ioclake.storage.commits import DAY_INDEX
from ioclake.storage.day_records import DAYS, DayRecord

if TYPE_CHECKING:
    from ioclake.storage.warehouse import Warehouse

_DAY_KEY = re.compile(rf"{DAYS}[\w-]+/\d{{4}}-\d\d-\d\d\.json")


class DayIndex(msgspec.Struct):
    days: dict[str, tuple[str, DayRecord]] = {}
    """By key: the version of the file, and what it held."""


class Days(NamedTuple):
    current: DayIndex
    """The index as it now should be."""
    indexed: bool
    """There was an index, with some day in it."""
    changed: bool
    lost: list[str]
    """The keys of the records that are damaged or missing. The index has their last published state, if any."""

    @property
    def records(self) -> dict[str, DayRecord]:
        return {key: record for key, (_, record) in self.current.days.items()}


def read_days(warehouse: "Warehouse") -> Days:
    before = (warehouse.read_if_sound(DAY_INDEX, DayIndex) or DayIndex()).days
    versions = {entry.key: entry.version for entry in warehouse.store.list(DAYS) if _DAY_KEY.fullmatch(entry.key)}
    written = [key for key, version in versions.items() if key not in before or before[key][0] != version]
    fresh = dict(
        zip(written, warehouse.store.each(lambda key: warehouse.read_if_sound(key, DayRecord), written), strict=True)
    )
    days = before | {key: (versions[key], record) for key, record in fresh.items() if record}
    lost = [*(before.keys() - versions.keys()), *(key for key, record in fresh.items() if not record)]
    return Days(DayIndex(dict(sorted(days.items()))), bool(before), any(fresh.values()), sorted(lost))
