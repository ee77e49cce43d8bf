"""How tables, views and macros are declared. Schemas, empty views, comments and docs/tables.md all derive from this.

A name that starts with `_` is internal.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ioclake.storage.engine import Connection
from ioclake.storage.table import Table


@cache
def _sql_files() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    return {path.stem: path for pattern in ("catalog/*/*.sql", "observables/*.sql") for path in package.glob(pattern)}


@cache
def sql_text(name: str) -> str:
    """The SQL of a view or macro. It stands beside the declaration, or beside the Python that does the same."""
    return _sql_files()[name].read_text(encoding="utf-8")


@dataclass(frozen=True)
class View:
    """The SELECT in `<name>.sql`."""

    name: str
    comment: str
    own: Mapping[str, str] = field(default_factory=dict)
    """Column comments."""
    inherits: Sequence["Table | View"] = ()
    """Where the other columns' comments come from, by name."""
    generated: str = ""
    """SQL that follows from other declarations, in place of the file."""
    from_state: Callable[[Connection], str] | None = None
    """Makes the SELECT from what the warehouse holds, given a connection with the earlier declarations."""
    uses: Sequence[str] = ()
    """The declarations that `from_state`, or the SELECT that it makes, may name."""
    materialized: bool = False
    """Its rows are stored with each catalog, and read while the tables behind it are unchanged. It uses no clock."""
    empty_without: str = ""
    """A table. While that has no rows, neither has this view, whatever the other tables hold."""

    @property
    def comments(self) -> dict[str, str]:
        inherited = {name: text for source in reversed(self.inherits) for name, text in source.comments.items()}
        return inherited | dict(self.own)

    @property
    def sql(self) -> str:
        """For a view that is made from state, only the names that it may use."""
        return " ".join(self.uses) if self.from_state else self.generated or sql_text(self.name)


@dataclass(frozen=True)
class Macro:
    """The CREATE MACRO statement in `<name>.sql`, with those of its helpers before it."""

    name: str
    comment: str
    returns_table: bool = False
    generated: str = ""
    """SQL that follows from other declarations, in place of the file."""

    @property
    def sql(self) -> str:
        return self.generated or sql_text(self.name)


Declaration = Table | View | Macro
