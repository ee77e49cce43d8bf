"""From a file of another feed to its tables. Each form of package has one reader here."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ioclake.catalog.feeds import LISTINGS, REJECTS
from ioclake.catalog.indicators.tlp import LEVELS
from ioclake.lists import reader as lists
from ioclake.lists.entries import SCHEMA
from ioclake.storage.engine import confine, database, parquet_rows, read_sql
from ioclake.text import counted
from ioclake_pipelines.feeds.other.packages import CONTENT, OBJECTS, About, Form, unpack
from ioclake_pipelines.feeds.stix import Reading, read_package
from ioclake_pipelines.feeds.stix.rows import reject_columns
from ioclake_pipelines.feeds.stix.sink import Sink

_BATCH = 32_768


class Into(NamedTuple):
    """Whose tables are written, and in which folder."""

    feed: str
    day: date
    out: Path
    names: Sequence[str] = ()
    """What STIX properties are read as."""


def form_of(path: Path) -> Form:
    return Form.STIX if lists.holds_stix(path) else Form.LIST


def read_stored(package: Path, into: Into) -> Reading:
    about = unpack(package, into.out / "unpacked")
    return read_content(into.out / "unpacked" / CONTENT, about, into)


def read_content(path: Path, about: About, into: Into) -> Reading:
    into.out.mkdir(parents=True, exist_ok=True)
    return {Form.STIX: _read_stix, Form.LIST: _read_list, Form.CHANGES: _read_changes}[about.form](path, about, into)


def _read_stix(path: Path, about: About, into: Into) -> Reading:
    reading = read_package(path, into.feed, into.day, into.out, names=into.names)
    if not about.context:
        return reading
    files = {name: file for name, file in reading.files.items() if name != LISTINGS.name}
    return replace(reading, files=files, listings=0)


def _read_changes(path: Path, about: About, into: Into) -> Reading:
    objects = path.with_name(OBJECTS)
    reading = _read_stix(objects, about, into) if objects.exists() else Reading({}, 0, 0, 0, [], [])
    with pq.ParquetFile(path) as changes:
        listings = _listings(changes.iter_batches(_BATCH), into)
    tables = {name: file for name, file in reading.files.items() if name not in (LISTINGS.name, REJECTS.name)}
    files = tables | _files(listings, _rejects(about.rejects, into))
    return replace(reading, files=files, listings=listings.rows, rejects=len(about.rejects), warnings=[])


def _read_list(path: Path, about: About, into: Into) -> Reading:
    """Its `warnings` say how the file was read."""
    entries = lists.Reading(path, about.name, about.columns, about.encoding, prose=about.prose)
    written = into.out / "entries.parquet"
    with pq.ParquetWriter(written, SCHEMA, use_dictionary=False, write_statistics=False) as writer:
        for table in entries:
            writer.write_table(table)
    with database() as connection:
        confine(connection, 200, threads=1, spill=into.out / "spill")
        connection.execute(f"CREATE VIEW entries AS {parquet_rows(written)}")
        rows = connection.sql(read_sql(__file__, "distinct_entries"), params={"levels": list(LEVELS), "day": into.day})
        listings = _listings(rows.to_arrow_reader(_BATCH), into)
    written.unlink()
    rejects = _rejects([(None, f"{one.reason} ({one.place})", one.original) for one in entries.rejects], into)
    notes = list(entries.notes)
    if entries.rejects:
        first = entries.rejects[0]
        notes.append(
            f"Set aside {counted(entries.rejected, 'entry', 'entries')}. "
            f"The first is {first.original[:100]!r} ({first.place}), {first.reason}"
        )
    return Reading(_files(listings, rejects), 0, listings.rows, entries.rejected, [about.name], notes)


def _rejects(rows: Sequence[tuple[str | None, str, str]], into: Into) -> Sink:
    sink = Sink(REJECTS, into.out / "rejected.parquet", into.feed, into.day)
    if rows:
        sink.add(reject_columns(rows))
    sink.finish()
    return sink


def _listings(batches: Iterable["pa.RecordBatch"], into: Into) -> Sink:
    sink, schema = Sink(LISTINGS, into.out / "listed.parquet", into.feed, into.day), LISTINGS.arrow_schema
    for batch in batches:
        given = {field.name: batch[field.name].cast(field.type) for field in schema if field.name in batch.schema.names}
        sink.add({"stix_id": pa.nulls(len(batch), pa.string())} | given)
    sink.finish()
    return sink


def _files(*sinks: Sink) -> dict[str, Path]:
    return {sink.table.name: sink.path for sink in sinks if sink.rows}
