"""Joining small files in tiers of eight, so that their number grows with the logarithm of a warehouse's age."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from ioclake.catalog import TABLES
from ioclake.storage.commits import CACHE, OBJECTS, Files
from ioclake.storage.table import Table
from ioclake.storage.warehouse import Warehouse, fingerprint, merged

if TYPE_CHECKING:
    import pyarrow as pa

FAN_IN = 8
# A pack is a second copy of its days, so only small ones are worth it. Parts replace those that they join.
_SMALL_DAY, _SMALL_PACK, _SMALL_PART = 1 << 20, 8 << 20, 32 << 20
_GROUP_BYTES = 12 << 20


class _Unit(NamedTuple):
    names: list[str]
    inputs: int
    size: int


def merge_parts(
    warehouse: Warehouse,
    parts: dict[str, Files],
    inputs: dict[str, list[str]],
    version: str,
    apart: Container[str] = (),
) -> None:
    """Join, in place, small parts of this version. Each is named for the version and its inputs."""
    names = [name for name, keys in inputs.items() if name not in apart and name == fingerprint(version, keys)]
    if len(names) < FAN_IN:
        return
    sizes = _sizes(warehouse, merged(parts.values()))
    units = [
        _Unit([name], len(inputs[name]), sum(sizes.get(key, 0) for key in chain(*parts[name].values())))
        for name in names
    ]
    for group in _groups(units, lambda unit: unit.size < _SMALL_PART):
        files = merged(parts.pop(name) for name in group)
        keys = [key for name in group for key in inputs.pop(name)]
        name = fingerprint(version, keys)
        parts[name], inputs[name] = {one: [put_joined(warehouse, TABLES[one], files[one])] for one in files}, keys


def pack_days(warehouse: Warehouse, files: Files) -> None:
    """Let the views read these files through fewer. The files stay: they are the days' own, and the open tables'."""
    with warehouse.store.lock("cache"):
        cache, sizes = warehouse.cache(), _sizes(warehouse, files)
        packs: dict[str, list[str]] = {}
        for table, keys in files.items():
            members = {key: cache.packs.get(key, [key]) for key in cache.packed(keys)}
            units = [_Unit([key], len(some), sizes.get(key, 0)) for key, some in members.items()]
            for group in _groups(units, lambda unit: unit.size < (_SMALL_PACK if unit.inputs > 1 else _SMALL_DAY)):
                joined = [member for key in group for member in members.pop(key)]
                members[put_joined(warehouse, TABLES[table], group, "packs")] = joined
            packs |= {key: some for key, some in members.items() if len(some) > 1}
        if packs != cache.packs:
            warehouse.commit(CACHE, replace(cache, packs=packs))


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


def _groups(units: list[_Unit], is_small: Callable[[_Unit], bool]) -> list[list[str]]:
    """The names to join: eight of a tier make one of a higher tier, as often as that goes."""
    settled, floor = [], 1
    while units:
        floor *= FAN_IN
        tier = [unit for unit in units if unit.inputs < floor]
        units = [unit for unit in units if unit.inputs >= floor]
        small = list(filter(is_small, tier))
        whole = len(small) - len(small) % FAN_IN
        settled += [*small[whole:], *(unit for unit in tier if not is_small(unit))]
        for start in range(0, whole, FAN_IN):
            names, inputs, sizes = zip(*small[start : start + FAN_IN], strict=True)
            units.append(_Unit(list(chain(*names)), sum(inputs), sum(sizes)))
    return [unit.names for unit in settled if len(unit.names) > 1]


def _sizes(warehouse: Warehouse, tables: Iterable[str]) -> Mapping[str, int]:
    return {one.key: one.size for table in tables for one in warehouse.store.list(f"{OBJECTS}{table.lstrip('_')}/")}
