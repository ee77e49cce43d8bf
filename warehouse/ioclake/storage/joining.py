"""Writing the rows of several files of a table into one."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ioclake.storage.table import Table
from ioclake.storage.warehouse import Warehouse

if TYPE_CHECKING:
    import pyarrow as pa

_GROUP_BYTES = 12 << 20


def put_joined(warehouse: Warehouse, table: Table, keys: Iterable[str], partition: str = "") -> str:
    with warehouse.store.scratch.folder() as folder:
        write_joined(warehouse, table, keys, folder / "joined.parquet")
        return warehouse.put_table(table.name, folder / "joined.parquet", partition)


def write_joined(
    warehouse: Warehouse,
    table: Table,
    keys: Iterable[str],
    path: Path,
    only: tuple[str, Sequence[object]] | None = None,
) -> None:
    """One file with the rows of these, which are checked, and with the columns that the table now has.

    `only` is a column, and the values in it of the rows to keep.
    """
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    schema = table.arrow_schema
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        held, size = [], 0
        for whole in _row_groups(warehouse, keys):
            group = whole.filter(pc.is_in(whole[only[0]], pa.array(only[1]))) if only else whole
            columns = [
                group[field.name].cast(field.type)
                if field.name in group.schema.names
                else pa.nulls(len(group), field.type)
                for field in schema
            ]
            held.append(pa.table(columns, schema=schema))
            if (size := size + group.get_total_buffer_size()) >= _GROUP_BYTES:
                writer.write_table(pa.concat_tables(held))
                held, size = [], 0
        if held:
            writer.write_table(pa.concat_tables(held))


def _row_groups(warehouse: Warehouse, keys: Iterable[str]) -> Iterator["pa.Table"]:
    import pyarrow.parquet as pq

    for key in keys:
        with warehouse.checked(key) as path, pq.ParquetFile(path) as file:
            for number in range(file.num_row_groups):
                yield file.read_row_group(number, use_threads=False)
