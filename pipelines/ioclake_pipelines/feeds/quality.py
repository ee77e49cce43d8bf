"""What is derived from a loaded package: its row of feed_days, and a sample of it for stix2."""

from collections.abc import Iterable
from typing import Any

import pyarrow.parquet as pq

from ioclake.catalog.feeds import STIX_OBJECTS
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.feeds import doubts
from ioclake_pipelines.feeds.packages import holds_own_package, loaded_package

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
            "kept": holds_own_package(record),
            "doubt": doubted.get(key),
        }
        if revision := loaded_package(record):
            row |= {"source": revision.label, "objects": record.objects}
            row |= {"listings": record.listings, "rejects": record.rejects}
            row |= {"stored_at": revision.stored_at, "replaced": [*record.parsed, *record.unreadable] != [revision.key]}
        rows.append(row)
    return rows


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
