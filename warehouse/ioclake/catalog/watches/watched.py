"""The SELECT of `watched`, made from the stored conditions."""

from typing import NamedTuple

from ioclake.catalog.watches.conditions import condition_checker
from ioclake.errors import UsageError
from ioclake.storage.engine import Connection, literal


class Watch(NamedTuple):
    name: str
    text: str
    condition: str | None = None
    """The text as SQL that is safe to embed, unless there is a problem."""
    problem: str | None = None


def stored_watches(connection: Connection) -> list[Watch]:
    """Each is checked again: it may have been stored by another version of ioclake or of DuckDB."""
    rows = connection.execute("SELECT name, condition FROM watches ORDER BY name").fetchall()
    if not rows:
        return []
    watches = []
    with condition_checker(connection) as check:
        for name, text in rows:
            try:
                watches.append(Watch(name, text, check(text)))
            except UsageError as error:
                watches.append(Watch(name, text, problem=str(error)))
    return watches


def watched_sql(connection: Connection) -> str:
    """One scan for all watches. With TRY, a row on which a condition fails does not match, and fails no query."""
    tests = {watch.name: f"TRY({watch.condition})" for watch in stored_watches(connection) if watch.condition}
    if not tests:
        return "SELECT NULL::VARCHAR AS watch, * FROM indicators WHERE false"
    names = ", ".join(f"CASE WHEN {test} THEN {literal(name)} END" for name, test in tests.items())
    matching = f"SELECT unnest([{names}]) AS watch, * FROM indicators WHERE {' OR '.join(tests.values())}"
    return f"FROM ({matching}) WHERE watch IS NOT NULL"
