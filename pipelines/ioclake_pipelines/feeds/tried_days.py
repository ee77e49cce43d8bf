"""The stored part of feed_days: a row for each day that has been tried."""

from collections.abc import Iterable
from typing import Any

from ioclake.storage.day_records import DayRecord
from ioclake_pipelines.feeds import doubts
from ioclake_pipelines.feeds.packages import holds_own_package, loaded_package


def tried_rows(records: Iterable[DayRecord]) -> list[dict[str, Any]]:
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
