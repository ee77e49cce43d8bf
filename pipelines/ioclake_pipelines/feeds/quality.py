"""Judging a loaded package: its volume, and a sample of it against stix2."""

from statistics import median

import pyarrow.parquet as pq

from ioclake import calendar
from ioclake.catalog.feeds import STIX_OBJECTS
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import Warehouse

_RECENT_DAYS = 7
_UNUSUAL_FACTOR = 4
_SAMPLE_SIZES = 5, 200
_SAMPLED_ROW_GROUPS = 4


def unusual_volume(warehouse: Warehouse, record: DayRecord) -> str | None:
    """A sentence, if the day has far more or fewer listings than the week before it."""
    week = calendar.between(record.day - _RECENT_DAYS * calendar.ONE_DAY, record.day - calendar.ONE_DAY)
    recent = [other.listings for day in week if (other := warehouse.day(record.feed, day)).revision]
    if len(recent) < 3:
        return None
    usual = median(recent)
    if usual / _UNUSUAL_FACTOR <= record.listings <= usual * _UNUSUAL_FACTOR:
        return None
    return f"It has {record.listings:,} listings, against a median of {usual:,.0f} in the week before."


def sample_objects(warehouse: Warehouse, record: DayRecord) -> list[str]:
    """About one object in a hundred, evenly spaced in a few row groups, so that the cost stays flat."""
    size = min(max(record.objects // 100, _SAMPLE_SIZES[0]), _SAMPLE_SIZES[1])
    sample: list[str] = []
    for key in record.files.get(STIX_OBJECTS.name, ()):
        with warehouse.store.local(key) as path, pq.ParquetFile(path) as file:
            groups = _spread(file.num_row_groups, _SAMPLED_ROW_GROUPS)
            for group in groups:
                objects = file.read_row_group(group, columns=["object"]).column(0)
                sample += [objects[row].as_py() for row in _spread(len(objects), size // len(groups))]
    return sample


def _spread(length: int, count: int) -> list[int]:
    return sorted({(2 * step + 1) * length // (2 * count) for step in range(count)}) if length else []
