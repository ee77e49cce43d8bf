"""Which indicators an export holds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

import duckdb
from msgspec.structs import replace

from ioclake.catalog.indicators.tlp import LEVELS
from ioclake.catalog.views import open_views
from ioclake.catalog.watches.conditions import checked_condition, condition_error
from ioclake.errors import UsageError
from ioclake.observables.kinds import HASH_LENGTHS, KINDS
from ioclake.settings import Settings, level_named
from ioclake.storage.engine import Connection, confine, read_sql
from ioclake.storage.warehouse import Warehouse

VERDICTS = ("malicious", "suspicious", "benign", "unknown", "none")
# For the candidates, a person's condition, and the formats' own queries.
_VIEWS = "_export_eligibility", "indicators", "_tried_days", "_lifetimes", "_feed_log", "suppressions", "_domains_of"
_COUNTS = "SELECT reason, count(*) FROM chosen WHERE wanted GROUP BY reason ORDER BY count(*) DESC, reason"


@dataclass
class Filters:
    """As a person writes them. No kinds, or no verdicts, means all of them. The days bound the last listing."""

    kinds: Sequence[str] = ()
    verdicts: Sequence[str] = ()
    first_day: date | None = None
    last_day: date | None = None
    where: str | None = None
    related: bool = False
    max_tlp: str | None = None
    """In place of the ceiling for exports."""

    def __post_init__(self) -> None:
        self.kinds, self.verdicts = _words(self.kinds), _words(self.verdicts)
        self.max_tlp = self.max_tlp and level_named(self.max_tlp)
        levels = [self.max_tlp] if self.max_tlp is not None else []
        choices = ("kind", self.kinds, KINDS), ("verdict", self.verdicts, VERDICTS), ("TLP", levels, LEVELS)
        for noun, given, known in choices:
            if wrong := [word for word in given if word not in known]:
                raise UsageError(f"There is no {noun} {wrong[0]!r}. Choose from {', '.join(known)}.")
        if self.first_day and self.last_day and self.first_day > self.last_day:
            raise UsageError(f"The first day, {self.first_day}, is after the last, {self.last_day}.")


def _words(options: Sequence[str]) -> list[str]:
    return [word.strip() for option in options for word in option.lower().split(",")]


EVERYTHING = Filters()


@contextmanager
def selection(
    warehouse: Warehouse, settings: Settings, filters: Filters, carried: str
) -> Iterator[tuple[Connection, dict[str | None, int]]]:
    """A connection with the view `chosen`, and the number of values withheld for each reason; under None, the rest."""
    settings = replace(settings, max_tlp_exports=filters.max_tlp or settings.max_tlp_exports)
    with open_views(warehouse, settings, [*_VIEWS, "_aliases", *["_related_markings"] * filters.related]) as connection:
        # A second thread would need as much again, and would wait for Python.
        confine(connection, max(settings.memory_mb, 1000) * 3 // 10, threads=1)
        condition = "true" if filters.where is None else checked_condition(connection, filters.where)
        connection.execute("SET VARIABLE kinds = ?", [list(filters.kinds or KINDS)])
        connection.execute("SET VARIABLE verdicts = ?", [list(filters.verdicts or VERDICTS)])
        connection.execute("SET VARIABLE first_day = ?", [filters.first_day or date.min])
        connection.execute("SET VARIABLE last_day = ?", [filters.last_day or date.max])
        # now() stands still in a transaction, so nothing expires between being counted and being written.
        connection.begin()
        if filters.related:
            connection.execute(query("with_related"))
        candidates = "with_related" if filters.related else "_export_eligibility"
        connection.execute(query("chosen").format(candidates=candidates, condition=condition, carried=carried))
        try:
            if HASH_LENGTHS.keys() & filters.kinds:
                connection.execute(query("with_other_hashes"))
            counts = dict(connection.execute(_COUNTS).fetchall())
        except (duckdb.DataError, duckdb.InvalidInputException) as error:
            if filters.where is None:
                raise
            raise condition_error(error) from None
        yield connection, counts


def query(name: str) -> str:
    return read_sql(__file__, name)
