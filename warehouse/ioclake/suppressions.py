"""Marking false positives."""

from datetime import datetime

import msgspec

from ioclake import days
from ioclake.engine import Connection
from ioclake.records import SUPPRESSIONS, TablesRecord
from ioclake.tables.declaration import sql_text
from ioclake.tables.indicators import SUPPRESSION_LOG
from ioclake.values import HASH_LENGTHS, Value, normalise
from ioclake.warehouse import DamagedFile, Warehouse, fingerprint

_PREFIX = "raw/suppressions/"


class _Entry(msgspec.Struct):
    recorded_at: datetime
    kind: str
    value: str
    key: str
    suppressed: bool
    reason: str | None


def record_suppression(warehouse: Warehouse, value: Value, reason: str | None, *, undo: bool = False) -> None:
    entry = _Entry(days.now(), value.kind, value.value, value.key, not undo, reason)
    warehouse.put_raw_json(_PREFIX, "undo" if undo else "suppress", entry)


def publish_suppressions(warehouse: Warehouse, *, force: bool = False) -> list[str]:
    """Bring the table up to date with raw/. Returns a sentence for each damaged file."""
    with warehouse.store.lock("suppressions"):
        files = warehouse.raw_files(_PREFIX)
        inputs = fingerprint([file.key for file in files])
        if not force and (not files or inputs in warehouse.tables(SUPPRESSIONS).parts):
            return []
        rows, damage = [], []
        for file in files:
            try:
                rows.append(msgspec.structs.asdict(msgspec.json.decode(warehouse.read_raw(file), type=_Entry)))
            except DamagedFile as error:
                damage.append(str(error))
        table = warehouse.put_rows(SUPPRESSION_LOG, rows)
        warehouse.commit(SUPPRESSIONS, TablesRecord(files=table, parts={inputs: table}))
        return damage


def as_listed(connection: Connection, value: Value) -> Value:
    """What looks like a domain may be listed only as a URL with no scheme."""
    if value.kind == "domain":
        kinds = connection.execute("SELECT kind FROM _histories WHERE value = ?", [value.value]).fetchall()
        if kinds == [("url",)]:
            return normalise("url", value.value)
    return value


def is_suppressed(connection: Connection, value: Value) -> bool:
    return bool(connection.execute("FROM suppressions WHERE key = ?", [value.key]).fetchall())


def covered(connection: Connection, value: Value) -> int:
    """How many listed values are spellings of this one."""
    query = "SELECT value FROM _histories WHERE coalesce(canonical_url, host, value) = ?"
    return len(connection.execute(query, [value.key]).fetchall())


def other_hashes(connection: Connection, value: Value) -> list[str]:
    """The other listed hashes of the same file."""
    if value.kind not in HASH_LENGTHS:
        return []
    return [other for (other,) in connection.execute(sql_text("other_hashes"), [value.value]).fetchall()]
