"""Judging a loaded package: its row of feed_days, its volume, and a sample of it against stix2."""

from collections.abc import Iterable
from statistics import median
from typing import Any

import pyarrow.parquet as pq

from ioclake import calendar
from ioclake.catalog.feeds import STIX_OBJECTS
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import RawFile, Warehouse
from ioclake_pipelines.feeds import doubts
from ioclake_pipelines.feeds.records import read_record

_RECENT_DAYS = 7
_UNUSUAL_FACTOR = 4
_SAMPLE_SIZES = 5, 200
_SAMPLED_ROW_GROUPS = 4


def tried_rows(records: Iterable[DayRecord]) -> list[dict[str, Any]]:
    """The rows of _tried_days."""
    by_day = {(record.feed, record.day): record for record in records}
    doubted = doubts.doubts(by_day)
    rows = []
    for key, record in by_day.items():
        row: dict[str, Any] = {
            "feed": record.feed,
            "feed_date": record.day,
            "status": record.status,
            "note": record.problem or " ".join(filter(None, [*record.warnings, doubts.remark(record)])) or None,
            "kept": bool(record.revision or record.unreadable),
            "doubt": doubted.get(key),
        }
        if revision := RawFile.named(record.revision or ""):
            row |= {"source": revision.label, "objects": record.objects}
            row |= {"listings": record.listings, "rejects": record.rejects}
            # A record of format 1 does not list its revisions.
            row |= {"stored_at": revision.stored_at, "replaced": [*record.parsed, *record.unreadable] != [revision.key]}
        rows.append(row)
    return rows


def unusual_volume(warehouse: Warehouse, record: DayRecord) -> str | None:
    """A sentence, if the day has far more or fewer listings than the week before it."""
    week = calendar.between(record.day - _RECENT_DAYS * calendar.ONE_DAY, record.day - calendar.ONE_DAY)
    recent = [other.listings for day in week if (other := read_record(warehouse, record.feed, day)).revision]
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
