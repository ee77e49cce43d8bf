"""Which indicators an export holds, and their rows as a stream."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any

from ioclake.catalog.views import explained_errors, open_views
from ioclake.errors import UsageError
from ioclake.observables.kinds import KINDS
from ioclake.settings import Settings
from ioclake.storage.engine import Connection, confine, read_sql, stream_rows
from ioclake.storage.warehouse import Warehouse

VERDICTS = ("malicious", "suspicious", "benign", "unknown", "none")


@dataclass(frozen=True)
class Filters:
    """No kinds, or no verdicts, means all of them. The days bound the last listing."""

    kinds: Sequence[str] = ()
    verdicts: Sequence[str] = ()
    first_day: date = date.min
    last_day: date = date.max

    def __post_init__(self) -> None:
        for noun, given, known in (("kind", self.kinds, KINDS), ("verdict", self.verdicts, VERDICTS)):
            if wrong := [word for word in given if word not in known]:
                raise UsageError(f"There is no {noun} {wrong[0]!r}. Choose from {', '.join(known)}.")
        if self.first_day > self.last_day:
            raise UsageError(f"The first day, {self.first_day}, is after the last, {self.last_day}.")


EVERYTHING = Filters()


@contextmanager
def selection(warehouse: Warehouse, settings: Settings, filters: Filters) -> Iterator[Connection]:
    """A connection with the view `chosen`."""
    with open_views(warehouse, settings, only=["_export_eligibility"]) as connection:
        # A second thread would need as much again, and would wait for Python.
        confine(connection, max(settings.memory_mb, 1000) * 3 // 10, threads=1)
        connection.execute("SET VARIABLE kinds = ?", [list(filters.kinds or KINDS)])
        connection.execute("SET VARIABLE verdicts = ?", [list(filters.verdicts or VERDICTS)])
        connection.execute("SET VARIABLE first_day = ?", [filters.first_day])
        connection.execute("SET VARIABLE last_day = ?", [filters.last_day])
        connection.execute(read_sql(__file__, "chosen"))
        # now() stands still in a transaction, so nothing expires between being counted and being written.
        connection.begin()
        with explained_errors():
            yield connection


def counts(connection: Connection) -> tuple[int, dict[str, int]]:
    """How many indicators may be exported, and how many are withheld for each reason."""
    by_reason = dict(connection.execute(read_sql(__file__, "counts")).fetchall())
    return by_reason.pop(None, 0), by_reason


def rows(connection: Connection, query: str) -> Iterator[tuple[Any, ...]]:
    """The rows of `<query>.sql`."""
    yield from stream_rows(connection.execute(read_sql(__file__, query)))
