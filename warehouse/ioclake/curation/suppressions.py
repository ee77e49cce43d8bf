"""Marking false positives."""

from datetime import datetime

import msgspec

from ioclake import calendar
from ioclake.catalog.suppressions import SUPPRESSION_LOG
from ioclake.catalog.views import open_views
from ioclake.observables.kinds import HASH_LENGTHS, Value, normalise
from ioclake.settings import Settings
from ioclake.storage.commits import SUPPRESSIONS, Files, TablesRecord
from ioclake.storage.engine import Connection, read_sql
from ioclake.storage.warehouse import DamagedFile, RawFile, Warehouse, fingerprint

_PREFIX = "raw/suppressions/"


class _Entry(msgspec.Struct):
    recorded_at: datetime
    kind: str
    value: str
    key: str
    suppressed: bool
    reason: str | None


def record_suppression(warehouse: Warehouse, value: Value, reason: str | None, *, undo: bool = False) -> None:
    _store(warehouse, _Entry(calendar.now(), value.kind, value.value, value.key, not undo, reason))


def publish_suppressions(warehouse: Warehouse, *, force: bool = False) -> list[str]:
    """Bring the table up to date with raw/. Returns a sentence for each damaged file."""
    with warehouse.store.lock("suppressions"):
        files = warehouse.raw_files(_PREFIX)
        before = warehouse.tables(SUPPRESSIONS)
        if not force and (fingerprint(files) in before.parts or not (files or before.files)):
            return []
        entries, damage = [], []
        for file in files:
            try:
                entries.append(msgspec.json.decode(warehouse.read_raw(file), type=_Entry))
            except DamagedFile as error:
                damage.append(str(error))
        # A false positive must not go back on a blocklist because a file was lost. The table has all that it held.
        for entry in _published(warehouse, before.files):
            if entry not in entries:
                entries.append(entry)
                files.append(_store(warehouse, entry))
                damage.append(f"The suppression recorded at {entry.recorded_at} was gone from raw/, and is restored.")
        table = warehouse.put_rows(SUPPRESSION_LOG, [msgspec.structs.asdict(entry) for entry in entries])
        warehouse.commit(SUPPRESSIONS, TablesRecord(files=table, parts={fingerprint(files): table}))
        return damage


def _store(warehouse: Warehouse, entry: _Entry) -> RawFile:
    return warehouse.put_raw_json(_PREFIX, "suppress" if entry.suppressed else "undo", entry)


def _published(warehouse: Warehouse, files: Files) -> list[_Entry]:
    if not warehouse.intact(files):
        return []
    with open_views(warehouse, Settings(), [SUPPRESSION_LOG.name], files) as connection:
        return [_Entry(*row) for row in connection.view(SUPPRESSION_LOG.name).fetchall()]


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
