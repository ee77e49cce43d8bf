"""What every format's writer is given."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ioclake.exports.selection import query
from ioclake.storage.engine import Connection, stream_rows


class Output(NamedTuple):
    connection: Connection
    format: str
    path: Path
    only_changes: bool
    publish: bool
    """Whether MISP events are marked as published."""

    @property
    def query(self) -> str:
        """`<format>.sql` over the view `chosen`, or `<format>_changes.sql` over the view `changes`."""
        return query(f"{self.format}_changes" if self.only_changes else self.format)

    def rows(self, final: str | None = None, source: str = "") -> Iterator[tuple[Any, ...]]:
        """Those of `query`, or of a `final` query that takes a source."""
        return stream_rows(self.connection.execute(query(final).format(source=source) if final else self.query))
