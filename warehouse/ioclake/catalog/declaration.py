"""How tables, views and macros are declared. Schemas, empty views, comments and docs/tables.md all derive from this.

A name that starts with `_` is internal.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ioclake.engine import new_connection

if TYPE_CHECKING:
    import pyarrow as pa

_SQL = Path(__file__).parent.parent / "sql"


def sql_text(name: str) -> str:
    return (_SQL / f"{name}.sql").read_text(encoding="utf-8")


class Column(NamedTuple):
    name: str
    type: str
    """As DuckDB writes it."""
    comment: str


@dataclass(frozen=True)
class Table:
    """Parquet files, seen through a view of the same name."""

    name: str
    comment: str
    columns: Sequence[Column]

    @property
    def comments(self) -> dict[str, str]:
        return {column.name: column.comment for column in self.columns}

    @property
    def empty_select(self) -> str:
        return "SELECT " + ", ".join(f'NULL::{c.type} AS "{c.name}"' for c in self.columns) + " WHERE false"

    @cached_property
    def arrow_schema(self) -> "pa.Schema":
        with new_connection() as connection:
            return connection.sql(self.empty_select).to_arrow_table().schema

    def write(self, rows: Sequence[Mapping[str, Any]], path: Path) -> None:
        """Write rows that fit in memory. A column that a row lacks is NULL."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(pa.Table.from_pylist(list(rows), self.arrow_schema), path, compression="zstd")


@dataclass(frozen=True)
class View:
    """The SELECT in `sql/<name>.sql`."""

    name: str
    comment: str
    own: Mapping[str, str] = field(default_factory=dict)
    """Column comments."""
    inherits: Sequence["Table | View"] = ()
    """Where the other columns' comments come from, by name."""

    @property
    def comments(self) -> dict[str, str]:
        inherited = {name: text for source in reversed(self.inherits) for name, text in source.comments.items()}
        return inherited | dict(self.own)


@dataclass(frozen=True)
class Macro:
    """The CREATE MACRO statement in `sql/<name>.sql`, with those of its helpers before it."""

    name: str
    comment: str
    returns_table: bool = False


Declaration = Table | View | Macro
