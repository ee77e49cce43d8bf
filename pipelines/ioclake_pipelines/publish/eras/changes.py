"""Which rows may have changed since the files were written.

An era is a run of days of `first_seen`, and has one file. New values fall into the last, so no row moves between files.
"""

from collections.abc import Collection, Iterable
from datetime import date
from pathlib import Path

import pyarrow as pa

from ioclake import calendar
from ioclake.storage.engine import Connection, file_literal, literal, parquet_rows, read_sql

STAMPED = ["_indicator_summary", "_enrichment_state", "_hash_steps", "_suppressed", "_ranges_over_suppressed"]
"""Their changes are traced to rows. A change in anything else that the views read renews every row."""
_ERA_ROWS = 200_000
_MOST_VALUES = 100_000
"""Of more changed values than this, the whole days are renewed, so that none has to be held in memory."""
_MOST_MIXED_ERAS = 100
"""A batch of rows gives each of its eras a row group. Among more eras these would be tiny, so the rows are sorted."""


class Changes:
    def __init__(self, connection: Connection, layers: list[str]) -> None:
        self._connection = connection
        scan = f"read_parquet([{', '.join(map(file_literal, layers))}], hive_partitioning = false)"
        days = connection.execute(read_sql(__file__, "days").format(layers=scan)).fetchall() if layers else []
        self.eras: list[list[date]] = [[]]
        numbers, rows = [], 0
        for day, listed, _ in days:
            if rows >= _ERA_ROWS:
                self.eras.append([])
                rows = 0
            self.eras[-1].append(day)
            numbers.append(len(self.eras) - 1)
            rows += listed
        stamps = {"days": [one[0] for one in days], "eras": numbers, "digests": [one[2] for one in days]}
        connection.execute(
            read_sql(__file__, "stamps"), stamps | {"last": len(self.eras) - 1, "today": calendar.today()}
        )
        self.due: set[int] = set()
        """The eras whose files are to be written."""
        self._days: set[date] = set()
        """All the rows that were first seen on these are renewed."""
        self.values: dict[date, list[str]] = {}
        """And these of the other days, each as its kind, a space and its value."""

    def save(self, path: Path) -> None:
        self._connection.execute(f"COPY stamps TO {literal(str(path))} (FORMAT parquet)")

    def compare(self, saved: Path | None) -> None:
        """With the stamps that the files were written by."""
        before = parquet_rows(saved) if saved else "FROM stamps WHERE false"
        self._connection.execute(
            f"CREATE TABLE changed AS (FROM stamps EXCEPT {before}) UNION ALL ({before} EXCEPT FROM stamps)"
        )
        changed = self._connection.execute("SELECT day, era FROM changed WHERE era IS NOT NULL").fetchall()
        self._days = {day for day, _ in changed if day}
        if standing := [day for era in range(len(self.eras)) for day in self.standing(era)]:
            self._connection.execute(read_sql(__file__, "changed_values"), {"days": standing})
            few = len(self._connection.table("changed_values")) <= _MOST_VALUES
            values = "list(kind || ' ' || value)" if few else "[]"
            query = f"SELECT first_seen, {values} FROM changed_values GROUP BY first_seen"
            self.values = dict(self._connection.execute(query).fetchall())
            self._days.update(() if few else self.values)
        self.due = {era for _, era in changed if era < len(self.eras)}
        self.due |= {era for era, days in enumerate(self.eras) if self.values.keys() & days}

    def renew(self, eras: Iterable[int]) -> None:
        """Have all the rows of these eras worked out again."""
        for era in eras:
            self.due.add(era)
            self._days.update(self.eras[era])

    def standing(self, era: int) -> list[date]:
        return [day for day in self.eras[era] if day not in self._days]

    def renewed_rows(self, columns: Collection[str], batch: int) -> pa.RecordBatchReader:
        """With these columns of `indicators`, `as_of`, and the `reason` why each is withheld."""
        self._connection.execute(
            "CREATE TABLE changed_days AS SELECT unnest(?::DATE[]) AS first_seen", [list(self._days)]
        )
        bounds = {"first": min(self._days, default=date.max), "last": max(self._days, default=date.min)}
        query = read_sql(__file__, "renewed_rows").format(columns=", ".join(columns), **bounds)
        if sum(not self._days.isdisjoint(days) for days in self.eras) > _MOST_MIXED_ERAS:
            query += " ORDER BY first_seen"
        return self._connection.sql(query).to_arrow_reader(batch)
