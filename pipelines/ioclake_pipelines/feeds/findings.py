"""What the package checks find in all of a feed's recent packages, so that one day's run never clears another's."""

from collections.abc import Callable, Iterable
from datetime import date
from statistics import median
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ioclake import calendar
from ioclake.catalog.feeds import STIX_OBJECTS
from ioclake.sources.feeds import Feed
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.feeds.packages import loaded_package
from ioclake_pipelines.feeds.records import read_records
from ioclake_pipelines.feeds.stix.conformance import Conformance, check_sample

_RECENT_DAYS, _FEWEST_DAYS, _UNUSUAL_FACTOR = 7, 3, 4
_SAMPLE_SIZES = 5, 200
_SAMPLED_AT_ONCE = 400
"""The packages of a backfill share this many objects, though each keeps the smallest sample."""
_SAMPLED_ROW_GROUPS = 4


class Findings(NamedTuple):
    by_day: dict[date, list[str]]
    """Only the days that fail."""
    counts: dict[str, int]


def package_findings(warehouse: Warehouse, feed: Feed) -> dict[str, Findings]:
    """For each check, of the packages stored in the last 90 days. The caller holds a lock that is the feed's alone."""
    stored = read_records(warehouse, feeds=(feed,)).values()
    loaded = {record.day: record for record in stored if record.revision}
    recent = {day: record for day, record in sorted(loaded.items()) if _stored_on(record) >= calendar.window_start()}
    samples = _samples(warehouse, feed, recent.values())

    def findings(sentences: Callable[[DayRecord], list[str]], **counts: int) -> Findings:
        by_day = {day: found for day, record in recent.items() if (found := sentences(record))}
        return Findings(by_day, {"days": len(recent), **counts})

    return {
        "reject_share": findings(lambda one: one.warnings, rejects=sum(one.rejects for one in recent.values())),
        "volume": findings(lambda one: _volume(one, loaded), listings=sum(one.listings for one in recent.values())),
        "stix2_sample": findings(
            lambda one: samples[one.day].disagreements,
            sampled=sum(one.sampled for one in samples.values()),
            conforming=sum(one.conforming for one in samples.values()),
        ),
    }


def _stored_on(record: DayRecord) -> date:
    file = loaded_package(record)
    return file.stored_at.date() if file else record.day


def _volume(record: DayRecord, loaded: dict[date, DayRecord]) -> list[str]:
    week = calendar.between(record.day - _RECENT_DAYS * calendar.ONE_DAY, record.day - calendar.ONE_DAY)
    sizes = [loaded[day].listings for day in week if day in loaded]
    if len(sizes) < _FEWEST_DAYS:
        return []
    usual = median(sizes)
    if usual / _UNUSUAL_FACTOR <= record.listings <= usual * _UNUSUAL_FACTOR:
        return []
    return [f"It has {record.listings:,} listings, against a median of {usual:,.0f} in the week before."]


def _samples(warehouse: Warehouse, feed: Feed, records: Iterable[DayRecord]) -> dict[date, Conformance]:
    """stix2 is slow, so each package is sampled once for each version of the reader."""
    key = f"commits/samples/{feed}.json"
    before = warehouse.read_if_intact(key, dict[str, Conformance]) or {}
    named = {f"{record.revision} {record.reader_version}": record for record in records}
    share = _SAMPLED_AT_ONCE // max(len(named.keys() - before.keys()), 1)
    kept, samples = {}, {}
    for name, record in named.items():
        try:
            kept[name] = before.get(name) or check_sample(_sample_objects(warehouse, record, share))
            samples[record.day] = kept[name]
        except (OSError, pa.ArrowException):
            samples[record.day] = Conformance(0, 0, ["Its objects cannot be read. Run `ioclake verify --repair`."])
    if kept != before:
        warehouse.commit(key, kept)
    return samples


def _sample_objects(warehouse: Warehouse, record: DayRecord, most: int) -> list[str]:
    """About one object in a hundred, evenly spaced in a few row groups, so that the cost stays flat."""
    size = max(min(record.objects // 100, most, _SAMPLE_SIZES[1]), _SAMPLE_SIZES[0])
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
