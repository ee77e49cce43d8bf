"""An indicator that a package holds twice, or in two versions, lists each of its values once."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from ioclake.storage.engine import confine, file_literal, new_connection, read_sql, stream_rows

_BUCKETS = 256


class SeenIds:
    """Tells, for eight bytes an id, that a package has no repeats. Most have none, and are spared the search."""

    def __init__(self) -> None:
        self._buckets = [array("q") for _ in range(_BUCKETS)]

    def add(self, ids: Iterable[str | None]) -> None:
        buckets = self._buckets
        for code in map(hash, filter(None, ids)):
            buckets[code % _BUCKETS].append(code)

    def may_repeat(self) -> bool:
        return any(len(set(bucket)) < len(bucket) for bucket in self._buckets)


def without_repeats(listings: Path) -> Iterator[dict[str, "pa.Array"]]:
    """The columns of a listings file, a batch at a time."""
    repeats = _repeated_rows(listings)
    start = 0
    with pq.ParquetFile(listings, pre_buffer=False) as file:
        for batch in file.iter_batches(batch_size=8192, use_threads=False):
            stop = start + len(batch)
            dropped = set(repeats[bisect_left(repeats, start) : bisect_left(repeats, stop)])
            kept = batch.filter(pa.array([row not in dropped for row in range(start, stop)]))
            yield dict(zip(kept.schema.names, kept.columns, strict=True))
            start = stop


def _repeated_rows(listings: Path) -> "array[int]":
    with new_connection() as connection:
        confine(connection, 150, threads=1)
        connection.execute(
            "CREATE VIEW written AS FROM "
            f"read_parquet({file_literal(str(listings))}, file_row_number = true, hive_partitioning = false)"
        )
        try:
            connection.execute(read_sql(__file__, "repeated_listings"))
            return array("q", (row for (row,) in stream_rows(connection)))
        except duckdb.IOException as error:  # It spills to disk, which may be full.
            raise OSError(str(error)) from error
