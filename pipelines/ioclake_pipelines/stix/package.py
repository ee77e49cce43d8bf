"""From a package to the day's Parquet files."""

from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from ioclake.days import Feed
from ioclake.tables.feeds import LISTINGS, REJECTS, STIX_OBJECTS
from ioclake_pipelines.stix.archive import members
from ioclake_pipelines.stix.containers import Document
from ioclake_pipelines.stix.limits import PackageError
from ioclake_pipelines.stix.objects import Batch
from ioclake_pipelines.stix.rows import BatchRows, Reject, Rows, reject_columns
from ioclake_pipelines.stix.sink import Sink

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


def read_package(path: Path, feed: Feed, day: date, out: Path) -> Reading:
    """Write the tables of a ZIP or JSON file into the folder `out`. On any error, leave no file there."""
    out.mkdir(parents=True, exist_ok=True)
    names, warnings = [], []
    with ExitStack() as undo:
        tables = _Tables(feed, day, out, undo)
        for name, pieces in members(path, feed, day):
            names.append(name or path.name)
            document = Document(pieces)
            try:
                for batch in document:
                    tables.add(batch)
            except PackageError as error:
                if name is None:
                    raise
                raise PackageError(f"{str(error).removesuffix('.')} (member {name!r}).") from error
            if document.partial:
                warnings.append("The package is one page of a longer answer: its envelope says that there is more.")
        listed = tables.finish()
        undo.pop_all()
    sinks = (listed.listings, tables.objects, listed.rejects)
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

    def __init__(self, feed: Feed, day: date, out: Path, undo: ExitStack) -> None:
        tables = (("", STIX_OBJECTS), ("", LISTINGS), ("", REJECTS), ("bare-", LISTINGS), ("bare-", REJECTS))
        sinks = [Sink(table, out / f"{prefix}{table.name}.parquet", feed, day) for prefix, table in tables]
        for sink in sinks:
            undo.callback(sink.discard)
        self.objects = sinks[0]
        self._usual = _Listed(sinks[1], sinks[2])
        self._bare = _Listed(sinks[3], sinks[4])
        self._has_indicator = False

    def add(self, batch: Batch) -> None:
        rows = BatchRows(batch)
        self.objects.add(rows.objects)
        self._usual.add(rows.of_indicators(), batch.rejects)
        self._has_indicator = self._has_indicator or bool(rows.indicators)
        if not self._has_indicator:
            self._bare.add(rows.of_bare_objects(), batch.rejects)

    def finish(self) -> _Listed:
        kept, other = (self._usual, self._bare) if self._has_indicator else (self._bare, self._usual)
        other.listings.discard()
        other.rejects.discard()
        for sink in (self.objects, kept.listings, kept.rejects):
            sink.finish()
        return kept


def _warnings(objects: int, listings: int, invalid: int) -> list[str]:
    warnings = []
    if objects and not listings:
        warnings.append(f"The package yields no listing from its {objects:,} object(s). See stix_objects and rejects.")
    if invalid > _UNUSUAL_SHARE * (listings + invalid):
        warnings.append(f"The package has {invalid:,} invalid reject(s) beside {listings:,} listing(s). See rejects.")
    return warnings
