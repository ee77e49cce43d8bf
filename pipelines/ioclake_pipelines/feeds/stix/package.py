"""From a package to the day's Parquet files."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pyarrow as pa

from ioclake.catalog.feeds import LINKS, LISTINGS, REJECTS, STIX_OBJECTS
from ioclake.sources.feeds import Feed
from ioclake.storage.table import Table
from ioclake.text import counted
from ioclake_pipelines.feeds.stix.archive import members
from ioclake_pipelines.feeds.stix.containers import Document
from ioclake_pipelines.feeds.stix.limits import PackageError
from ioclake_pipelines.feeds.stix.markings import Markings
from ioclake_pipelines.feeds.stix.objects import Batch
from ioclake_pipelines.feeds.stix.properties import Properties
from ioclake_pipelines.feeds.stix.rows import BatchRows, Reject, Rows, reject_columns
from ioclake_pipelines.feeds.stix.second_pass import SeenListings, final_listings, outcomes
from ioclake_pipelines.feeds.stix.sink import Sink

_UNUSUAL_SHARE = 0.05


@dataclass(frozen=True)
class Reading:
    files: dict[str, Path]
    """By table name. A table with no rows has no file."""
    objects: int
    listings: int
    rejects: int
    members: list[str]
    warnings: list[str]


def read_package(
    path: Path, feed: Feed, day: date, out: Path, *, downloaded: bool = False, names: Sequence[str] = ()
) -> Reading:
    """Write the tables of a ZIP or JSON file into the folder `out`. On any error, leave no file there.

    `downloaded` says that the service sent it. `names` is the setting that says what properties are read as.
    """
    out.mkdir(parents=True, exist_ok=True)
    markings, properties = Markings(), Properties(names)
    reading = _read(path, feed, day, out, markings, properties, downloaded)
    if markings.defined_late:
        for file in reading.files.values():
            file.unlink()
        reading = _read(path, feed, day, out, markings, properties, downloaded)
    return reading


def _read(
    path: Path, feed: Feed, day: date, out: Path, markings: Markings, properties: Properties, downloaded: bool
) -> Reading:
    names, warnings = [], []
    with ExitStack() as undo, closing(members(path, feed, day)) as texts:
        tables = _Tables(feed, day, out, undo, downloaded)
        for name, pieces in texts:
            names.append(name or path.name)
            document = Document(pieces)
            try:
                for batch in document:
                    markings.learn(batch)
                    tables.add(batch, BatchRows(batch, markings, properties))
            except PackageError as error:
                if name is None:
                    raise
                raise PackageError(f"{str(error).removesuffix('.')} (member {name!r}).") from error
            if document.partial:
                warnings.append("The package is one page of a longer answer: its envelope says that there is more.")
        listed = tables.finish(markings.own_refs())
        undo.pop_all()
    sinks = (listed.listings, tables.objects, listed.rejects, tables.links)
    return Reading(
        files={sink.table.name: sink.path for sink in sinks if sink.rows},
        objects=tables.objects.rows,
        listings=listed.listings.rows,
        rejects=listed.rejects.rows,
        members=names,
        warnings=warnings + _warnings(tables.objects.rows, listed.listings.rows, listed.invalid),
    )


@dataclass
class _Listed:
    listings: Sink
    rejects: Sink
    invalid: int = 0

    def add(self, rows: Rows, more_rejects: list[Reject]) -> None:
        self.listings.add(rows.listings)
        if rejects := more_rejects + rows.rejects:
            self.rejects.add(reject_columns(rejects))
            self.invalid += sum(reason.startswith("invalid:") for _, reason, _ in rejects)


class _Tables:
    """Bare objects count only if no indicator ever comes, so until one does, both outcomes are written."""

    def __init__(self, feed: Feed, day: date, out: Path, undo: ExitStack, downloaded: bool) -> None:
        self._feed, self._day, self._out, self._undo, self._downloaded = feed, day, out, undo, downloaded
        self.objects, self.links = self._sink(STIX_OBJECTS), self._sink(LINKS)
        self._usual = _Listed(self._sink(LISTINGS), self._sink(REJECTS))
        self._bare = _Listed(self._sink(LISTINGS, "bare-"), self._sink(REJECTS, "bare-"))
        self._has_indicator = self._has_malware = False
        self._seen = SeenListings()

    def add(self, batch: Batch, rows: BatchRows) -> None:
        self._has_malware = self._has_malware or rows.has_malware
        self.objects.add(rows.objects)
        listed = rows.of_indicators()
        self._usual.add(listed, batch.rejects)
        self.links.add(rows.links(listed.listing))
        self._has_indicator = self._has_indicator or bool(rows.indicators)
        if self._has_indicator:
            self._seen.add(listed.listings)
        else:
            self._bare.add(bare := rows.of_bare_objects(), batch.rejects)
            self._seen.add(bare.listings)

    def finish(self, marking_refs: list[str]) -> _Listed:
        if marking_refs:  # in one row, so that finding those with no definition reads no listings
            self.links.add({"stix_id": pa.nulls(1, pa.string()), "marking_refs": pa.array([marking_refs])})
        kept, other = (self._usual, self._bare) if self._has_indicator else (self._bare, self._usual)
        other.listings.discard()
        other.rejects.discard()
        for sink in (self.objects, self.links, kept.listings, kept.rejects):
            sink.finish()
        may_repeat, links = self._seen.may_repeat(), self.links.path if self._has_malware else None
        if (
            kept.listings.rows
            and (may_repeat or links)
            and (found := outcomes(kept.listings.path, links, may_repeat=may_repeat))
        ):
            written, kept.listings = kept.listings, self._sink(LISTINGS, "final-")
            for columns in final_listings(written.path, found):
                kept.listings.add(columns)
            kept.listings.finish()
            written.discard()
        for sink in (kept.listings, kept.rejects):
            if sink.rows:
                sink.path = sink.path.replace(self._out / f"{sink.table.name}.parquet")
        return kept

    def _sink(self, table: Table, prefix: str = "") -> Sink:
        sink = Sink(
            table, self._out / f"{prefix}{table.name}.parquet", self._feed, self._day, downloaded=self._downloaded
        )
        self._undo.callback(sink.discard)
        return sink


def _warnings(objects: int, listings: int, invalid: int) -> list[str]:
    warnings = []
    if objects and not listings:
        warnings.append(
            f"The package yields no listing from its {counted(objects, 'object')}. See stix_objects and rejects."
        )
    if invalid > _UNUSUAL_SHARE * (listings + invalid):
        warnings.append(
            f"The package has {counted(invalid, 'invalid reject')} beside {counted(listings, 'listing')}. See rejects."
        )
    return warnings
