"""A day's Parquet file, written a row group at a time."""

from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ioclake.sources.feeds import Feed
from ioclake.storage.table import Table

_GROUP_BYTES = 12 << 20
_FEW_VALUES = [
    *("feed", "feed_date", "kind", "type", "reason", "confidence", "family", "tlp", "pap", "membership"),
    *("labels.list.element", "marking_refs.list.element"),
]


class Sink:
    """The file exists only if it has rows. A column that is not given is NULL."""

    def __init__(self, table: Table, path: Path, feed: Feed, day: date, *, downloaded: bool = False) -> None:
        self.table = table
        self.path = path
        self.rows = 0
        self._constants = {"feed": pa.scalar(feed), "feed_date": pa.scalar(day), "downloaded": pa.scalar(downloaded)}
        self._held: list[pa.RecordBatch] = []
        self._held_bytes = 0
        self._writer: pq.ParquetWriter | None = None

    def add(self, columns: dict[str, "pa.Array"]) -> None:
        count = len(columns["stix_id"]) if columns else 0
        if not count:
            return
        schema = self.table.arrow_schema
        columns = {name: pa.repeat(value, count) for name, value in self._constants.items()} | columns
        arrays = [columns[field.name] if field.name in columns else pa.nulls(count, field.type) for field in schema]
        self._held.append(pa.record_batch(arrays, schema))
        self._held_bytes += self._held[-1].get_total_buffer_size()
        self.rows += count
        if self._held_bytes >= _GROUP_BYTES:
            self._flush()

    def finish(self) -> None:
        self._flush()
        if self._writer:
            self._writer.close()

    def discard(self) -> None:
        self._held.clear()
        self.rows = 0
        try:
            if self._writer:
                self._writer.close()
        finally:
            self.path.unlink(missing_ok=True)

    def _flush(self) -> None:
        if not self._held:
            return
        group = pa.Table.from_batches(self._held)
        if self._writer is None:
            self._writer = pq.ParquetWriter(
                self.path,
                group.schema,
                compression="zstd",
                use_dictionary=_FEW_VALUES,
                write_statistics=[*_FEW_VALUES, "revoked"],
                bloom_filter_options={"value": {"ndv": len(group), "fpp": 0.01}}
                if "value" in group.schema.names
                else None,
            )
        self._writer.write_table(group)
        self._held, self._held_bytes = [], 0
