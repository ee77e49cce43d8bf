"""What is known only once a package has been read to its end.

An indicator that the package holds twice, or in two versions, lists each of its values once. And the relationship that
names a listing's family may stand anywhere.
"""

from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from ioclake.catalog.indicators.tlp import LEVELS
from ioclake.storage.engine import confine, file_literal, new_connection, read_sql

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


def final_listings(listings: Path, objects: Path, *, may_repeat: bool) -> Iterator[dict[str, "pa.Array"]]:
    """The columns of a listings file, a batch at a time, without repeats and with families."""
    outcomes = _outcomes(listings, objects, may_repeat=may_repeat)
    start = 0
    with pq.ParquetFile(listings, pre_buffer=False) as file:
        for batch in file.iter_batches(batch_size=8192, use_threads=False):
            kept, families = (column.combine_chunks() for column in outcomes.slice(start, len(batch)).columns)
            final = batch.drop_columns("family").append_column("family", families).filter(kept)
            yield dict(zip(final.schema.names, final.columns, strict=True))
            start += len(batch)


def _outcomes(listings: Path, objects: Path, *, may_repeat: bool) -> "pa.Table":
    with new_connection() as connection:
        confine(connection, 150, threads=1)
        for name, path in {"written": listings, "objects": objects}.items():
            connection.execute(
                f"CREATE VIEW {name} AS FROM "
                f"read_parquet({file_literal(str(path))}, file_row_number = true, hive_partitioning = false)"
            )
        parameters = {"may_repeat": may_repeat, "levels": list(LEVELS)}
        try:
            return connection.sql(read_sql(__file__, "final_listings"), params=parameters).to_arrow_table()
        except duckdb.IOException as error:  # It spills to disk, which may be full.
            raise OSError(str(error)) from error
