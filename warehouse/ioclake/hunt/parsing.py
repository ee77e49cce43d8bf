"""The records that the prefilter kept, parsed into DuckDB's tables `events`, `observables` and `requests`."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from ioclake.hunt.events import Event
from ioclake.hunt.logs import Advance, Logs
from ioclake.hunt.long_records import Excerpts
from ioclake.storage.engine import Connection, read_sql
from ioclake.text import valid_text

LINES_NAMED = 5

Rows = dict[str, list[dict[str, Any]]]
Unfinished = Mapping[int, Sequence[tuple[int, str]]]
"""By line, the length and digest of each recorded event that was still being written."""


def _texts(*names: str) -> dict[str, pa.DataType]:
    return dict.fromkeys(names, pa.string())


def _list_of(*names: str) -> pa.DataType:
    return pa.list_(pa.struct(_texts(*names)))


_PLACE = {"source": pa.int32(), "line": pa.int64(), "event": pa.int32()}
_TABLES = {
    "events": _texts("digest", "time", "client") | {"batch": pa.int32(), "unfinished_bytes": pa.int32()},
    "observables": _texts("observed", "hash", "host", "url", "written")
    | {"is_host": pa.bool_(), "by_port": pa.bool_(), "pathless": pa.bool_()},
    "requests": {
        "origins": _list_of("host", "written", "port"),
        "targets": _list_of("written", "canonical"),
        "qualifiers": pa.list_(pa.string()),
    },
}


def parse_kept(connection: Connection, logs: Logs, unfinished: Unfinished, advance: Advance) -> None:
    schemas = {name: pa.schema(_PLACE | columns) for name, columns in _TABLES.items()}
    for name, schema in schemas.items():
        connection.from_arrow(schema.empty_table()).create(name)
    with connection.cursor() as cursor:
        cursor.execute(read_sql(__file__, "candidates"))
        while candidates := cursor.fetchmany(5000):
            rows: Rows = {name: [] for name in schemas}
            for candidate in candidates:
                _parse(rows, logs, unfinished, *candidate)
            for name, schema in schemas.items():
                connection.from_arrow(pa.Table.from_pylist(rows[name], schema)).insert_into(name)
            advance(len(candidates))


def _parse(rows: Rows, logs: Logs, unfinished: Unfinished, batch: int, line: int, piece: int, record: bytes) -> None:
    number, layout = logs.batches[batch]
    source = logs.sources[number]
    events, well_formed = layout.events(record)
    if not well_formed:
        source.unreadable += 1 + record.count(b"\n")
        source.first_unreadable = sorted([*source.first_unreadable, line])[:LINES_NAMED]
    record = record.removeprefix("\ufeff".encode()).strip()
    starts = unfinished.get(line, ()) if len(events) == 1 else ()
    for index, event in enumerate(events):
        # With a time in it, the start of a line is not the start of any other.
        is_open = source.unfinished and line == source.lines and event.text is None and bool(event.time)
        if isinstance(layout, Excerpts):
            order, digest, is_open = layout.offset, layout.digest, False
        else:
            order, digest = piece + index, _identity(event, record, starts)
        place = {"source": number, "line": line, "event": order}
        client, length = event.client and valid_text(event.client), len(record) if is_open else None
        rows["events"].append(
            dict(place, batch=batch, digest=digest, unfinished_bytes=length, client=client, time=event.time)
        )
        rows["observables"] += (
            dict(place, **each.as_row(), pathless=each.is_host and each.host in event.pathless)
            for each in event.observables
        )
        rows["requests"] += (place | request._asdict() for request in event.requests)


def _identity(event: Event, record: bytes, starts: Sequence[tuple[int, str]]) -> str:
    """A line that was recorded half written stays the same event once it is whole."""
    for length, digest in starts:
        if _digest(record[:length]) == digest:
            return digest
    return _digest(record if event.text is None else event.text.encode(errors="backslashreplace"))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
