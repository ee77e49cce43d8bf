"""Matching raw logs against all history, offline.

files -> reading, layouts -> prefilter, sql/hunt/prefilter.sql -> events -> sql/hunt/hits.sql
bytes    records             those that may match        observables  graded hits
"""

import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import pyarrow as pa

from ioclake.catalog.views import open_views
from ioclake.hunt import prefilter
from ioclake.hunt.layouts import Layout
from ioclake.hunt.reading import Batch, Source, read_log
from ioclake.lookup.coverage import describe_coverage
from ioclake.observables.extract import of_host
from ioclake.settings import Settings
from ioclake.storage.engine import Connection, confine, read_sql, stream_rows
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted, valid_text

COLUMNS = (
    *("file", "line", "observed", "kind", "value", "match", "first_seen", "last_seen"),
    *("active", "verdict", "malware_family", "time", "client"),
)
# A shared host can have thousands of listed URLs, and each line that visits it would bring them all.
MOST_SIMILAR = 10

_OBSERVABLES = pa.schema(
    {"source": pa.int32(), "line": pa.int64(), "event": pa.int32(), "is_host": pa.bool_()}
    | dict.fromkeys(("observed", "hash", "host", "url", "written", "time", "client"), pa.string())
)
_LINES_NAMED = 5

Advance = Callable[[int], object]


@contextmanager
def hunting(warehouse: Warehouse, settings: Settings, paths: Sequence[str], *, hosts: bool) -> Iterator["Hunt"]:
    """A hunt in bounded memory. A path of `-` is standard input."""
    # Lines that spill stay out of the warehouse, which may be shared or read-only, and away from other users.
    with (
        tempfile.TemporaryDirectory(prefix="ioclake-") as spill,
        open_views(warehouse, settings, ["_found", "feed_days"]) as connection,
    ):
        # One thread reads the logs, so more than a few only cost memory.
        confine(connection, settings.memory_mb, threads=4, spill=Path(spill))
        yield Hunt(connection, paths, hosts=hosts)


class Hunt:
    """Call `prefilter`, then `match`, then the rest."""

    def __init__(self, connection: Connection, paths: Sequence[str], *, hosts: bool) -> None:
        self._connection, self._paths = connection, paths
        self.sources: list[Source] = []
        self._batches: list[tuple[int, Layout]] = []
        connection.execute(f"SET VARIABLE with_hosts = {hosts}; SET VARIABLE most_similar = {MOST_SIMILAR}")

    def prefilter(self, advance: Advance) -> int:
        """Read the logs, reporting bytes. Returns how many records `match` has to parse."""
        reader = pa.RecordBatchReader.from_batches(prefilter.SCHEMA, prefilter.prepared(self._read(advance)))
        self._connection.register("stream", _Stream(reader))
        self._connection.execute(read_sql(__file__, "prefilter"))
        return self._count("kept")

    def match(self, advance: Advance) -> int:
        """Parse those records, reporting each. Returns the number of hits."""
        self._connection.register("parsed", _OBSERVABLES.empty_table())
        self._connection.execute("CREATE TABLE observables AS FROM parsed")
        with self._connection.cursor() as cursor:
            cursor.execute(read_sql(__file__, "candidates"))
            while candidates := cursor.fetchmany(5000):
                rows = [row for candidate in candidates for row in self._observables(*candidate)]
                self._connection.register("parsed", pa.Table.from_pylist(rows, _OBSERVABLES))
                self._connection.execute("INSERT INTO observables FROM parsed")
                advance(len(candidates))
        self._connection.execute("DROP TABLE seen;" + read_sql(__file__, "hits"))
        return self._count("hits WHERE shown")

    def hits(self) -> Iterator[tuple[Any, ...]]:
        """Rows of `COLUMNS`, in the order of the logs."""
        self._connection.execute(
            f"SELECT source, {', '.join(COLUMNS[1:])} FROM hits WHERE shown ORDER BY source, line, event, grade, value"
        )
        for source, *rest in stream_rows(self._connection):
            yield (valid_text(self.sources[source].name), *rest)

    def summary(self) -> str:
        """What was and was not searched, without which "no hits" would mean little."""
        lines = [_account(source) for source in self.sources]
        if left_out := self._count("hits WHERE NOT shown"):
            lines.append(
                f"{counted(left_out, 'observed value')} had more than {MOST_SIMILAR} path or host matches; the active "
                "and most recent are shown. `ioclake lookup` shows them all."
            )
        hits = self._count("hits WHERE shown")
        read, unreadable = sum(s.lines for s in self.sources), sum(s.unreadable for s in self.sources)
        outcome = counted(hits, "hit") if hits else "No hits"
        if failed := sum(bool(source.problem) for source in self.sources):
            outcome = f"Incomplete: {counted(failed, 'file')} not read to the end. {counted(hits, 'hit')} so far"
        lines += [
            describe_coverage(self._connection),
            f"{outcome}. Read {counted(read, 'line')}; could not read {unreadable:,}.",
        ]
        return "\n".join(lines)

    def _read(self, advance: Advance) -> Iterator[Batch]:
        for path in self._paths:
            self.sources.append(Source(path))
            try:
                with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
                    for batch in read_log(self.sources, file, advance):
                        if len(batch.records):
                            self._batches.append((len(self.sources) - 1, batch.layout))
                            yield batch
            except OSError as error:
                self.sources[-1].problem = f"cannot be read ({error.strerror or error})."

    def _observables(self, batch: int, line: int, record: bytes) -> Iterator[dict[str, Any]]:
        number, layout = self._batches[batch]
        events, well_formed = layout.events(record)
        if not well_formed:
            source = self.sources[number]
            source.unreadable += 1 + record.count(b"\n")
            source.first_unreadable = sorted([*source.first_unreadable, line])[:_LINES_NAMED]
        for index, event in enumerate(events):
            place: dict[str, Any] = {"source": number, "line": line, "event": index}
            place |= {
                "time": event.time and valid_text(event.time),
                "client": event.client and valid_text(event.client),
            }
            hosts = {of_host(s.observed, s.host) for s in event.observables if s.host and not s.is_host}
            yield from (place | observable.as_row() for observable in event.observables | hosts)

    def _count(self, rows: str) -> int:
        return int(self._connection.execute(f"SELECT count(*) FROM {rows}").fetchall()[0][0])


class _Stream:
    """Hands DuckDB the bare stream. Given the reader, it adds a scanner that reads ahead without limit."""

    def __init__(self, reader: pa.RecordBatchReader) -> None:
        self._reader = reader

    def __arrow_c_schema__(self) -> object:
        return self._reader.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._reader.__arrow_c_stream__(requested_schema)


def _account(source: Source) -> str:
    text = f"{source.name}: {source.format}, {counted(source.lines, 'line')}."
    if source.unreadable:
        more = ", ..." * (source.unreadable > _LINES_NAMED)
        where = ", ".join(map(str, source.first_unreadable)) + more
        text += f" {source.unreadable:,} damaged or not in that format, and searched only as text (line {where})."
    if source.problem:
        return (f"{text}\n" if source.lines else "") + f"Error: {source.name} {source.problem}"
    return text
