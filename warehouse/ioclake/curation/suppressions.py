"""Marking false positives."""

from ioclake import calendar
from ioclake.catalog.suppressions import SUPPRESSION_LOG
from ioclake.observables.kinds import HASH_LENGTHS, Value, normalise
from ioclake.storage.engine import Connection, read_sql
from ioclake.storage.logs import append, publish_logs
from ioclake.storage.warehouse import Warehouse


def record_suppression(warehouse: Warehouse, value: Value, reason: str | None, *, undo: bool = False) -> None:
    row = {"kind": value.kind, "value": value.value, "key": value.key, "suppressed": not undo, "reason": reason}
    append(warehouse, SUPPRESSION_LOG, [row | {"recorded_at": calendar.now()}], "undo" if undo else "suppress")


def publish_suppressions(warehouse: Warehouse) -> list[str]:
    """Bring the table up to date with raw/. Returns a sentence for each damaged file."""
    return publish_logs(warehouse, [SUPPRESSION_LOG])


def as_listed(connection: Connection, value: Value) -> Value:
    """What looks like a domain may be listed only as a URL with no scheme."""
    if value.kind == "domain":
        kinds = connection.execute("SELECT kind FROM _indicator_summary WHERE value = ?", [value.value]).fetchall()
        if kinds == [("url",)]:
            return normalise("url", value.value)
    return value


def is_suppressed(connection: Connection, value: Value) -> bool:
    return bool(connection.execute("FROM suppressions WHERE key = ?", [value.key]).fetchall())


def covered(connection: Connection, value: Value) -> int:
    """How many listed values are spellings of this one."""
    query = "SELECT value FROM _indicator_summary WHERE coalesce(canonical_url, host, value) = ?"
    return len(connection.execute(query, [value.key]).fetchall())


def other_hashes(connection: Connection, value: Value) -> list[str]:
    """The other listed hashes of the same file."""
    if value.kind not in HASH_LENGTHS:
        return []
    return [other for (other,) in connection.execute(read_sql(__file__, "other_hashes"), [value.value]).fetchall()]
