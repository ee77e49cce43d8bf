"""The open tables that have a row per indicator, in slices, so that a small change rewrites a small part.

A slice is an era, which is a run of days of `first_seen`, and a band of sort keys. New values fall into the last era,
and a suppression into one slice. Neither moves any other row from one file to another.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from ioclake.catalog.indicators import SUMMARY
from ioclake.catalog.template import DEFERRED, create_view
from ioclake.storage.commits import Files
from ioclake.storage.engine import Connection, file_literal, literal, read_sql
from ioclake.storage.warehouse import Warehouse

Slice = tuple[int, int]
ROWS = {
    "indicators": "SELECT {columns}, now() AS as_of FROM sliced WHERE era = {era}",
    "withheld": "SELECT {columns} FROM sliced WHERE era = {era} AND reason IS NOT NULL",
}
PARQUET = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 1000"
_ONE_FILE_ROWS, _ERA_ROWS = 200_000, 400_000
_BANDS = ["", "#5", "#a", "$", "h", "p"]
"""Where each starts. Hashes have sort keys that start with #, and the others their host."""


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
            (era, band): (summed, suppressed.get((era, band)), self._eras[era], len(self._bands))
            for band in range(len(self._bands))
            for era, summed in enumerate(eras.values())
        }
        """Of each slice's rows in the summary, and of those that are suppressed."""

    def name(self, view: str, one: Slice) -> str:
        return view if len(self.digests) == 1 else f"{view}-{one[0]}-{one[1]}"

    def write(self, due: list[Slice], folder: Path) -> Iterator[tuple[str, Slice, Path]]:
        """Each view's file for these slices. A band is one query, which reads only its part of the summary."""
        connection, bands = self._connection, defaultdict(list)
        for era, band in due:
            bands[band].append(era)
        columns = {view: ", ".join(connection.view(view).columns) for view in ROWS if due}
        for band, eras in bands.items():
            within = [
                _between("sort_key", self._bands, band, band),
                _between("first_seen", self._eras, eras[0], eras[-1]),
            ]
            connection.execute(
                f"CREATE OR REPLACE VIEW sliced_summary {DEFERRED} AS "
                "SELECT *, era_of(first_seen) AS era FROM _indicator_summary "
                f"WHERE {' AND '.join(within)} AND era IN {eras}"
            )
            connection.execute(
                "CREATE OR REPLACE TABLE sliced AS "
                f"SELECT {columns['indicators']}, reason, era FROM _with_withholding('sliced_indicators')"
            )
            for era in eras:
                for view, rows in ROWS.items():
                    query = rows.format(columns=columns[view], era=era)
                    connection.execute(f"COPY ({query}) TO {literal(str(path := folder / 'slice'))} ({PARQUET})")
                    yield view, (era, band), path


def _place(starts: list[str]) -> str:
    """SQL for the number of the last of these that `x` has reached."""
    cases = "".join(f"WHEN x < {literal(start)} THEN {number} " for number, start in enumerate(starts[1:]))
    return f"CASE {cases}ELSE {len(starts) - 1} END" if cases else "0"


def _between(column: str, starts: list[str], first: int, last: int) -> str:
    upper = f" AND {column} < {literal(starts[last + 1])}" if last + 1 < len(starts) else ""
    return f"{column} >= {literal(starts[first])}{upper}"
