"""An index of the tokens in a log, so that a later hunt parses and tokenises only the lines that may match.

It holds 32 bits of each token's hash, by line. That can only select a line too many.
"""

import re
import tempfile
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ioclake.hunt import Hunt
from ioclake.hunt.events import Event
from ioclake.hunt.logs import Logs, Stream
from ioclake.storage.engine import confine, file_literal, literal, new_connection, read_sql

VERSION = 1
"""Raise it when a hunt comes to find more, or tokens change: every log is then indexed and hunted anew."""

_SCHEMA = pa.schema({"member": pa.int32(), "line": pa.int64(), "tokens": pa.string()})


def write_index(log: str, target: Path, memory_mb: int) -> list[str]:
    """Index what can be read of the log. Returns a sentence for each part that cannot."""
    logs = Logs([log])
    with tempfile.TemporaryDirectory(prefix="ioclake-") as spill, new_connection() as connection:
        confine(connection, memory_mb, threads=2, spill=Path(spill))
        connection.execute(read_sql(__file__, "tokens"))
        connection.register("stream", Stream(_SCHEMA, _tokens(logs)))
        connection.execute(
            f"COPY ({read_sql(__file__, 'index')}) TO {literal(str(target))} "
            "(FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1)"
        )
    return logs.problems.get(log, [])


def narrow(hunt: Hunt, indexes: Mapping[str, str]) -> None:
    """Leave the hunt only the lines, and files, in which these indexes show something that it seeks."""
    paths = list(indexes)
    files = ", ".join(map(file_literal, indexes.values()))
    hunt.connection.execute(
        f"CREATE VIEW indexed AS SELECT file_index, * FROM read_parquet([{files}], hive_partitioning = false)"
    )
    selected = hunt.connection.sql(read_sql(__file__, "narrow")).to_arrow_table()
    lines: dict[str, dict[int, list[int]]] = {}
    for file, member, numbers in zip(*selected.columns, strict=True):
        lines.setdefault(paths[file.as_py()], {})[member.as_py()] = numbers.values.to_numpy()
    hunt.logs.paths = dict(lines)


def _tokens(logs: Logs) -> Iterator[pa.RecordBatch]:
    for batch in logs.prepared(int):
        member, layout = logs.batches[batch["batch"][0].as_py()]
        tokens = batch["tokens"]
        # An odd record's tokens say nothing, so it is parsed now, once, and not by every later hunt.
        if batch["odd"].true_count:
            records = batch["record"].filter(batch["odd"]).to_pylist()
            parsed = [" ".join(chain.from_iterable(map(_words, layout.events(record)[0]))) for record in records]
            tokens = pc.replace_with_mask(tokens, batch["odd"], pa.array(parsed, pa.string()))
        members = pa.repeat(pa.scalar(member, pa.int32()), len(batch))
        yield pa.record_batch([members, batch["line"], tokens], schema=_SCHEMA)


def _words(event: Event) -> set[str]:
    """The tokens that landmarks.sql may have made of the event's values."""
    words = set()
    for observable in event.observables:
        text = observable.hash or re.sub("%..", " ", observable.host or "") or (observable.url or "").lower()
        words.update(re.findall(r"[\w.:-]+" if observable.host else r"[\w.-]+", text, re.ASCII))
    return words
