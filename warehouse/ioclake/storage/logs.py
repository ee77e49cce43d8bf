"""Tables whose rows are raw data, such as suppressions: each append is a file of JSON lines in raw/.

The table and the files hold the same rows, so either can be remade from the other.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import msgspec

from ioclake.storage.commits import DamagedFile, Files
from ioclake.storage.derive import Draft, publish
from ioclake.storage.engine import confine, database, file_literal, literal
from ioclake.storage.manifest import Part, keys_of
from ioclake.storage.table import SEQUENCE, Log
from ioclake.storage.warehouse import RawFile, Warehouse

Row = Mapping[str, Any]

_EPOCH, _TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


def append(warehouse: Warehouse, log: Log, rows: Sequence[Row], label: str = "entry") -> list[str]:
    """Store the rows for good, all or none, and show them to new connections. Returns any damage found.

    They share one `sequence`. A column that a row lacks is NULL.
    """
    import pyarrow as pa

    assert all(row.keys() <= log.comments.keys() for row in rows)
    # Through Arrow, so that a row that does not fit the table fails here, and not at every later publish.
    typed = pa.Table.from_pylist(list(rows), log.arrow_schema).to_pylist()
    if typed:
        with warehouse.store.lock(f"log-{log.folder}"):
            store_rows(warehouse, log, typed, label)
    return publish_logs(warehouse, [log])


def publish_logs(warehouse: Warehouse, logs: Iterable[Log]) -> list[str]:
    """Bring the tables up to date with raw/. Returns a sentence for each damaged file."""
    return publish(warehouse, *(partial(derive_log, log=log) for log in logs))


def derive_log(draft: Draft, log: Log) -> None:
    warehouse = draft.warehouse
    keys = set(warehouse.store.keys(log.prefix))
    for part in draft.parts(log.name).values():
        if (part.version != log.version or not keys.issuperset(part.inputs)) and warehouse.intact(part.files):
            draft.damage += _restore(warehouse, log, part)
            keys = set(warehouse.store.keys(log.prefix))
            if not keys.issuperset(part.inputs):  # the same rows under another name, since the columns have changed
                draft.put(log.name, {name: one for name, one in draft.parts(log.name).items() if one is not part})
    draft.accumulate(log.name, log.version, [log], sorted(keys), partial(_read, warehouse, log))


def store_rows(warehouse: Warehouse, log: Log, rows: Iterable[Row], label: str, at: datetime | None = None) -> RawFile:
    with warehouse.store.scratch.folder() as folder:
        with (folder / "rows.jsonl").open("wb") as file:
            for row in rows:
                given = {name: value for name, value in row.items() if value is not None and name != SEQUENCE.name}
                file.write(msgspec.json.encode(given) + b"\n")
        return warehouse.put_raw(log.prefix, label, folder / "rows.jsonl", stored_at=at)


def table_rows(warehouse: Warehouse, files: Files) -> Iterator[Row]:
    import pyarrow.parquet as pq

    for key in keys_of(files):
        with warehouse.checked(key) as path, pq.ParquetFile(path) as file:
            yield from file.read().to_pylist()


def _read(warehouse: Warehouse, log: Log, files: list[RawFile]) -> Iterator[tuple[Files, list[str]]]:
    with warehouse.store.scratch.folder() as folder, database() as connection:
        with (folder / "rows").open("wb") as out:
            for file in files:
                sequence = {SEQUENCE.name: (file.stored_at - _EPOCH) // _TICK}
                lines = warehouse.read_raw(file).splitlines()
                out.writelines(msgspec.json.encode(msgspec.json.decode(line) | sequence) + b"\n" for line in lines)
        confine(connection, 400, threads=1, spill=folder / "spill")
        types = [f"{literal(name)}: {literal(type_.replace('JSON', 'VARCHAR'))}" for name, type_, _ in log.columns]
        query = (
            f"FROM read_json({file_literal(str(folder / 'rows'))}, columns = {{{', '.join(types)}}}, "
            "format = 'newline_delimited', hive_partitioning = false)"
        )
        yield {log.name: [warehouse.put_query(connection, log, query)]}, [file.key for file in files]


def _restore(warehouse: Warehouse, log: Log, part: Part) -> list[str]:
    """Write again the raw files of an intact part that are gone or damaged, each at its place in the order.

    A false positive must not go back on a blocklist because a file was lost.
    """
    lost = {}
    for file in filter(None, map(RawFile.named, part.inputs)):
        try:
            warehouse.check_raw(file)
        except DamagedFile:
            lost[file.stored_at] = file
    appends = defaultdict(list)
    for row in table_rows(warehouse, part.files) if lost else ():
        if (at := _EPOCH + row[SEQUENCE.name] * _TICK) in lost:
            appends[at].append(row)
    for at, rows in appends.items():
        if store_rows(warehouse, log, rows, lost[at].label, at).key != lost[at].key:
            warehouse.store.delete(lost[at].key)
    return [f"What was recorded in {log.prefix} at {at} was gone or damaged, and is restored." for at in appends]
