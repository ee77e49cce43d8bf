"""An index of the tokens in a log, so that a later hunt searches only the lines that may match.

It holds 32 bits of each token's key, by line. That can only select a line too many.
"""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ioclake.hunt.logs import Lines, Logs
from ioclake.hunt.prefilter import in_threads, spelled
from ioclake.hunt.reading import Batch
from ioclake.hunt.search import Hunt
from ioclake.hunt.tokens import Keys, Tokens, hexadecimal, keys_of, tokenise
from ioclake.observables.extract import Observable
from ioclake.storage.engine import file_literal, read_sql

VERSION = 2
"""Raise it when a hunt comes to find more, or keys change: every log is then indexed and hunted anew."""

_SCHEMA = pa.schema({"member": pa.int32(), "line": pa.int64(), "key": pa.uint32()})
_HASHES = (
    "SELECT value FROM _sought WHERE host IS NULL UNION ALL SELECT key FROM _report_index WHERE hashes IS NOT NULL"
)


def write_index(log: str, target: Path) -> list[str]:
    """Index what can be read of the log. Returns a sentence for each part that cannot."""
    logs = Logs([log])
    with pq.ParquetWriter(
        target, _SCHEMA, compression="zstd", use_dictionary=["member"], column_encoding={"line": "DELTA_BINARY_PACKED"}
    ) as writer:
        for rows in in_threads(partial(_index, logs), logs.numbered(int)):
            writer.write_batch(rows)
    return logs.problems.get(log, [])


def narrow(hunt: Hunt, indexes: Mapping[str, str]) -> None:
    """Leave the hunt only the lines, and files, in which these indexes show something that it seeks."""
    hashes = [_short(keys_of(some.column(0))) for some in hunt.connection.sql(_HASHES).to_arrow_reader(100_000)]
    hunt.connection.register("wanted", pa.table({"key": pa.chunked_array([_short(hunt.keys), *hashes])}))
    paths, files = list(indexes), ", ".join(map(file_literal, indexes.values()))
    hunt.connection.execute(
        f"CREATE VIEW indexed AS SELECT file_index, * FROM read_parquet([{files}], hive_partitioning = false)"
    )
    selected = hunt.connection.sql(read_sql(__file__, "narrow")).to_arrow_table()
    lines: dict[str, Lines] = {}
    for file, member, numbers in zip(*selected.columns, strict=True):
        path = paths[file.as_py()]
        lines[path] = {**lines.get(path, {}), member.as_py(): numbers.values.to_numpy()}
    hunt.logs.paths = dict(lines)


def _index(logs: Logs, number: int, whole: Batch) -> list[pa.RecordBatch]:
    lines, keys = [], []
    for batch, texts, odd in spelled(whole):
        found, long = tokenise(texts, 1, octets=[2])
        digits = hexadecimal(texts.take(long))
        for some in (found, Tokens(long[digits.rows], digits.keys), _parsed(batch, odd)):
            lines.append(batch.numbers.to_numpy()[some.rows])
            keys.append(some.keys)
    line = np.concatenate(lines)
    member = np.full(len(line), logs.batches[number][0], np.int32)
    return [pa.record_batch([member, line, _short(np.concatenate(keys))], schema=_SCHEMA)]


def _parsed(batch: Batch, odd: pa.BooleanArray) -> Tokens:
    """An odd record's own tokens may not show its values. It is parsed now, once, and not by every later hunt."""
    rows: list[int] = []
    tokens: list[str] = []
    for row in pc.indices_nonzero(odd).to_pylist():
        events, _ = batch.layout.events(batch.records[row].as_py())
        some = {token for event in events for observable in event.observables for token in _landmarks(observable)}
        rows += [row] * len(some)
        tokens += some
    return Tokens(np.array(rows, np.int64), keys_of(pa.array(tokens, pa.string())))


def _landmarks(observable: Observable) -> Iterator[str]:
    """The tokens that landmarks.sql makes of whatever matches this."""
    if observable.host is None:
        yield from re.findall(r"[\w.-]+", observable.hash or observable.url or "", re.ASCII)
        return
    yield from re.findall(r"(\d+\.\d+\.)\d+\.\d+$", observable.host) or ["ipv6:"] * (":" in observable.host)
    for token in re.findall(r"[\w.:-]+", re.sub("%..", " ", observable.host), re.ASCII):
        yield token
        yield from (token[dot.start() :] for dot in re.compile(r"\.").finditer(token, max(len(token) - 254, 0)))


def _short(keys: Keys) -> pa.UInt32Array:
    return pa.array((keys >> np.uint64(32)).astype(np.uint32))
