"""How a table of Parquet files is declared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ioclake.storage.engine import new_connection

if TYPE_CHECKING:
    import pyarrow as pa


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
    stored_as: Mapping[str, str] = field(default_factory=dict)
    """The names that columns have in the files, where they differ."""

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
