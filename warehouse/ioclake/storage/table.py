"""How a table of Parquet files is declared."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ioclake.storage.engine import database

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

    @property
    def comments(self) -> dict[str, str]:
        return {column.name: column.comment for column in self.columns}

    @cached_property
    def version(self) -> str:
        """Changes with the columns."""
        return hashlib.sha256(repr([(name, type_) for name, type_, _ in self.columns]).encode()).hexdigest()[:8]

    @property
    def empty_select(self) -> str:
        return "SELECT " + ", ".join(f'NULL::{c.type} AS "{c.name}"' for c in self.columns) + " WHERE false"

    @cached_property
    def arrow_schema(self) -> "pa.Schema":
        with database() as connection:
            return connection.sql(self.empty_select).to_arrow_table().schema

    def write(self, rows: Sequence[Mapping[str, Any]], path: Path) -> None:
        """Write rows that fit in memory. A column that a row lacks is NULL."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(pa.Table.from_pylist(list(rows), self.arrow_schema), path, compression="zstd")


SEQUENCE = Column("sequence", "BIGINT", "Larger for what was recorded later, even if the clock was set back.")


@dataclass(frozen=True, kw_only=True)
class Log(Table):
    """A table whose rows are raw data: only ever appended, to write-once files. Its columns include `SEQUENCE`."""

    folder: str
    """Its folder in raw/."""

    def __post_init__(self) -> None:
        assert SEQUENCE in self.columns

    @property
    def prefix(self) -> str:
        return f"raw/{self.folder}/"
