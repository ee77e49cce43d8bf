"""Tables whose rows are raw data, such as suppressions: each append is a file of JSON lines in raw/.

The table and the files hold the same rows, so either can be remade from the other.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from ioclake.storage.commits import Files, TablesRecord
from ioclake.storage.compaction import merge_parts
from ioclake.storage.engine import confine, file_literal, literal, new_connection
from ioclake.storage.table import SEQUENCE, Log
from ioclake.storage.warehouse import LOGS, DamagedFile, RawFile, Warehouse, fingerprint, merged, missing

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
    with warehouse.store.lock(f"log-{log.folder}"):
        # First too, so that no reader finds a raw file without a record, which means that the record was lost.
        damage = _publish(warehouse, log)
        if typed:
            _store(warehouse, log, typed, label)
            damage += _publish(warehouse, log)
        return list(dict.fromkeys(damage))


def publish_logs(warehouse: Warehouse, logs: Iterable[Log] = LOGS, *, force: bool = False) -> list[str]:
    """Bring the tables up to date with raw/, or with `force` remake them. Returns a sentence for each damaged file."""
    damage = []
    for log in logs:
        with warehouse.store.lock(f"log-{log.folder}"):
            damage += _publish(warehouse, log, force=force)
    return damage


def _publish(warehouse: Warehouse, log: Log, *, force: bool = False) -> list[str]:
    warehouse.upgrade()
    stored = warehouse.read_if_sound(log.record, TablesRecord)
    before, damage = stored or TablesRecord(), []
    held = {file.key for file in warehouse.raw_files(log.prefix)}
    parts, inputs, gone = {}, {}, []
    for name, part in before.parts.items():
        keys = before.inputs.get(name, [])
        if not force and name == fingerprint(log.version, keys) and held.issuperset(keys):
            parts[name], inputs[name] = part, keys
        elif warehouse.intact(part):
            damage += _restore(warehouse, log, part, keys)
        else:
            gone += [key for key in keys if key not in held]
    read = {key for keys in inputs.values() for key in keys}
    part, keys, unreadable = _derive(warehouse, log, [f for f in warehouse.raw_files(log.prefix) if f.key not in read])
    if keys:
        name = fingerprint(log.version, keys)
        parts[name], inputs[name] = part, keys
    unreadable |= {key: str(missing(key)) for key in [*gone, *before.damaged] if key not in held}
    try:
        merge_parts(warehouse, parts, inputs, log.version)
    except DamagedFile as error:
        if force:
            raise
        return [*damage, error.mended, *_publish(warehouse, log, force=True)]
    after = TablesRecord(files=merged(parts.values()), parts=parts, inputs=inputs, damaged=sorted(unreadable))
    if after != stored:
        warehouse.commit(log.record, after)
    return damage + [why for key, why in unreadable.items() if force or key not in before.damaged]


def _derive(warehouse: Warehouse, log: Log, files: Sequence[RawFile]) -> tuple[Files, list[str], dict[str, str]]:
    """One table file from these raw ones; the keys of those that it holds; what is wrong with each of the others."""
    if not files:
        return {}, [], {}
    keys, damage = [], {}
    with warehouse.store.scratch.folder() as folder, new_connection() as connection:
        with (folder / "rows").open("wb") as out:
            for file in files:
                try:
                    lines = warehouse.read_raw(file).splitlines()
                except DamagedFile as error:
                    damage[file.key] = str(error)
                    continue
                keys.append(file.key)
                sequence = {SEQUENCE.name: (file.stored_at - _EPOCH) // _TICK}
                out.writelines(msgspec.json.encode(msgspec.json.decode(line) | sequence) + b"\n" for line in lines)
        if not keys:
            return {}, [], damage
        confine(connection, 400, threads=1, spill=folder / "spill")
        types = [f"{literal(name)}: {literal(type_.replace('JSON', 'VARCHAR'))}" for name, type_, _ in log.columns]
        query = (
            f"FROM read_json({file_literal(str(folder / 'rows'))}, columns = {{{', '.join(types)}}}, "
            "format = 'newline_delimited', hive_partitioning = false)"
        )
        return {log.name: [warehouse.put_query(connection, log, query)]}, keys, damage


def _restore(warehouse: Warehouse, log: Log, part: Files, keys: Sequence[str]) -> list[str]:
    """Write again the raw files of an intact part that are gone or damaged, each at its place in the order.

    A false positive must not go back on a blocklist because a file was lost.
    """
    files = [file for key in keys if (file := RawFile.named(key))] if keys else warehouse.raw_files(log.prefix)
    lost, held = [], set()
    for file in files:
        try:
            data = warehouse.read_raw(file)
        except (DamagedFile, FileNotFoundError):
            lost.append(file)
        else:
            # Format 1 kept no sequence, nor which files it had read. It had one row a file, with a time of its own.
            held.add(
                file.stored_at
                if keys
                else datetime.fromisoformat(msgspec.json.decode(data.splitlines()[0])["recorded_at"])
            )
    if keys and not lost:
        return []
    appends = defaultdict(list)
    for row in _rows(warehouse, part):
        at = _EPOCH + row[SEQUENCE.name] * _TICK if keys else row["recorded_at"]
        if at not in held:
            appends[at].append(row)
    labels = {file.stored_at: file.label for file in lost}
    restored = {_store(warehouse, log, rows, labels.get(at, "entry"), at).key for at, rows in appends.items()}
    for file in lost:
        if file.stored_at in appends and file.key not in restored:
            warehouse.store.delete(file.key)
    return [f"What was recorded in {log.prefix} at {at} was gone or damaged, and is restored." for at in appends]


def _rows(warehouse: Warehouse, part: Files) -> list[Row]:
    import pyarrow.parquet as pq

    rows = []
    for key in (key for keys in part.values() for key in keys):
        with warehouse.store.local(key) as path, pq.ParquetFile(path) as file:
            rows += file.read().to_pylist()
    return rows


def _store(warehouse: Warehouse, log: Log, rows: Iterable[Row], label: str, at: datetime | None = None) -> RawFile:
    with warehouse.store.scratch.folder() as folder:
        with (folder / "rows.jsonl").open("wb") as file:
            for row in rows:
                given = {name: value for name, value in row.items() if value is not None and name != SEQUENCE.name}
                file.write(msgspec.json.encode(given) + b"\n")
        return warehouse.put_raw(log.prefix, label, folder / "rows.jsonl", stored_at=at)
