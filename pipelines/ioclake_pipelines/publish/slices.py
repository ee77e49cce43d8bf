"""The open tables that have a row per indicator, in slices, so that a small change rewrites a small part.

A slice is an era, which is a run of days of `first_seen`, and a band of sort keys. New values fall into the last era,
and a suppression into one slice. Neither moves any other row from one file to another.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ioclake.catalog.indicators import SUMMARY
from ioclake.catalog.template import create_view
from ioclake.storage.commits import Files
from ioclake.storage.engine import Connection, file_literal, literal, read_sql
from ioclake.storage.warehouse import Warehouse

SLICED_VIEWS = ["indicators", "withheld"]
_ONE_FILE_ROWS, _ERA_ROWS, _BATCH_ROWS = 200_000, 400_000, 100_000
_BANDS = ["", "#5", "#a", "$", "h", "p"]
"""Where each starts. Hashes have sort keys that start with #, and the others their host."""


class Slice(NamedTuple):
    band: int
    era: int


class Slices:
    def __init__(self, warehouse: Warehouse, connection: Connection, files: Files) -> None:
        self._connection = connection
        layers = ", ".join(file_literal(warehouse.store.address(key)) for key in files.get(SUMMARY.name, ()))
        days = connection.execute(read_sql(__file__, "summed_days").format(files=layers)).fetchall() if layers else []
        eras: dict[date, list[object]] = {date.min: []}
        rows = 0
        for day, count, digest in days:
            if rows >= _ERA_ROWS:
                eras[day], rows = [], 0
            eras[max(eras)].append(digest)
            rows += count
        self._eras = [str(day) for day in eras]
        self._bands = _BANDS if sum(count for _, count, _ in days) > _ONE_FILE_ROWS else _BANDS[:1]
        connection.execute(f"CREATE MACRO era_of(x) AS {_place(self._eras)}")
        connection.execute(f"CREATE MACRO band_of(x) AS {_place(self._bands)}")
        connection.execute(
            create_view("sliced_indicators", "FROM _indicator_status('sliced_summary', '_enrichment_state')")
        )
        suppressed = {row[:2]: row[2] for row in connection.execute(read_sql(__file__, "suppressed_slices")).fetchall()}
        self.digests = {
            Slice(band, era): (summed, suppressed.get((band, era)), self._eras[era], len(self._bands))
            for band in range(len(self._bands))
            for era, summed in enumerate(eras.values())
        }
        """Of each slice's rows in the summary, and of those on which a suppression bears."""

    def name(self, view: str, one: Slice) -> str:
        return view if len(self.digests) == 1 else f"{view}-{one.era}-{one.band}"

    def write(self, due: Iterable[Slice], folder: Path) -> Iterator[tuple[str, Slice, Path]]:
        """Each view's file for each of these slices. A band is one query, which reads only its part of the summary."""
        bands = [(band, [one.era for one in some]) for band, some in groupby(sorted(due), lambda one: one.band)]
        if not bands:
            return
        indicators, withheld = (self._connection.view(view).columns for view in SLICED_VIEWS)
        query = (
            f"SELECT {', '.join(indicators)}, now() AS as_of, reason, era FROM _with_withholding('sliced_indicators')"
        )
        for band, eras in bands:
            self._select(band, eras)
            paths = {(view, era): folder / f"{view}-{era}" for view in SLICED_VIEWS for era in eras}
            with self._connection.sql(query).to_arrow_reader(_BATCH_ROWS) as batches:
                _split(batches, {"indicators": [*indicators, "as_of"], "withheld": withheld}, paths)
            yield from ((view, Slice(band, era), path) for (view, era), path in paths.items())

    def _select(self, band: int, eras: list[int]) -> None:
        within = [_between("sort_key", self._bands, band, band), _between("first_seen", self._eras, eras[0], eras[-1])]
        rows = "SELECT *, era_of(first_seen) AS era FROM _indicator_summary"
        self._connection.execute(
            create_view("sliced_summary", f"{rows} WHERE {' AND '.join(within)} AND era IN {eras}")
        )


def _split(batches: pa.RecordBatchReader, columns: dict[str, list[str]], paths: dict[tuple[str, int], Path]) -> None:
    """Write the rows to the files of their era. DuckDB's own partitioned COPY takes half as long again."""
    with ExitStack() as stack:
        writers = {}
        for (view, era), path in paths.items():
            schema = pa.schema(map(batches.schema.field, columns[view]))
            writer = pq.ParquetWriter(path, schema, compression="zstd", dictionary_pagesize_limit=16_384)
            writers[view, era] = stack.enter_context(writer)
        for batch in batches:
            for era in pc.unique(batch["era"]).to_pylist():
                rows = batch.filter(pc.equal(batch["era"], era))
                writers["indicators", era].write_batch(rows.select(columns["indicators"]))
                writers["withheld", era].write_batch(rows.select(columns["withheld"]).filter(rows["reason"].is_valid()))


def _place(starts: list[str]) -> str:
    """SQL for the number of the last of these that `x` has reached."""
    cases = "".join(f"WHEN x < {literal(start)} THEN {number} " for number, start in enumerate(starts[1:]))
    return f"CASE {cases}ELSE {len(starts) - 1} END" if cases else "0"


def _between(column: str, starts: list[str], first: int, last: int) -> str:
    upper = f" AND {column} < {literal(starts[last + 1])}" if last + 1 < len(starts) else ""
    return f"{column} >= {literal(starts[first])}{upper}"
