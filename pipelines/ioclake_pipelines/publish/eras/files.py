"""Writing an era's files: the rows that stand from the old ones, and the renewed rows from the views."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ioclake.storage.engine import Connection
from ioclake_pipelines.publish.eras.changes import Changes

ERA_VIEWS = ["indicators", "withheld"]
_BATCH_ROWS = 100_000
_PARQUET = {"compression": "zstd", "dictionary_pagesize_limit": 16_384, "write_statistics": ["kind", "first_seen"]}


class EraFile(NamedTuple):
    view: str
    era: int


def write_eras(
    connection: Connection, changes: Changes, paths: Mapping[EraFile, Path], old: Mapping[EraFile, Path]
) -> None:
    """DuckDB's own partitioned COPY takes half as long again."""
    if not paths:
        return
    indicators, withheld = (connection.view(view).columns for view in ERA_VIEWS)
    columns = {"indicators": [*indicators, "as_of"], "withheld": withheld}
    now = connection.sql("SELECT now()").to_arrow_table()[0][0]
    with changes.renewed_rows(indicators, _BATCH_ROWS) as batches, ExitStack() as stack:
        writers = {}
        for file, path in paths.items():
            schema = pa.schema(map(batches.schema.field, columns[file.view]))
            writers[file] = writer = stack.enter_context(pq.ParquetWriter(path, schema, **_PARQUET))
            if changes.standing(file.era):
                _keep(old[file], writer, changes, file.era, now)
        days = pa.array([day for era in changes.eras for day in era], pa.date32())
        eras = pa.array([number for number, era in enumerate(changes.eras) for _ in era], pa.int32())
        for batch in batches:
            era_of = eras.take(pc.index_in(batch["first_seen"], days))
            for era in (present := pc.unique(era_of).to_pylist()):
                rows = batch.filter(pc.equal(era_of, era)) if len(present) > 1 else batch
                for view, some in (
                    ("indicators", rows),
                    ("withheld", rows.select(withheld).filter(rows["reason"].is_valid())),
                ):
                    if len(some):
                        writers[EraFile(view, era)].write_batch(some.select(columns[view]))


def _keep(old: Path, writer: pq.ParquetWriter, changes: Changes, era: int, now: "pa.Scalar") -> None:
    days = changes.standing(era)
    renewed = pa.array([value for day in days for value in changes.values.get(day, ())], pa.string())
    with pq.ParquetFile(old, pre_buffer=False) as file:
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            stands = pc.is_in(batch["first_seen"], pa.array(days, pa.date32()))
            if len(renewed):
                stands = pc.and_not(
                    stands, pc.is_in(pc.binary_join_element_wise(batch["kind"], batch["value"], " "), renewed)
                )
            rows = batch.filter(stands)
            columns = [pa.repeat(now, len(rows)) if name == "as_of" else rows[name] for name in writer.schema.names]
            writer.write_batch(pa.record_batch(columns, schema=writer.schema))
