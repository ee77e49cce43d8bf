"""Setting, ending and listing watches."""

import re
from typing import NamedTuple

import duckdb

from ioclake.catalog.views import working_views
from ioclake.catalog.watches import WATCH_LOG
from ioclake.catalog.watches.conditions import checked_condition, condition_error
from ioclake.catalog.watches.watched import stored_watches
from ioclake.curation.decisions import deciding, record
from ioclake.errors import UsageError
from ioclake.settings import Settings
from ioclake.storage.engine import Connection, read_sql
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted

MAX_WATCHES = 200
_NAME = re.compile(r"\w(?:[\w .-]{0,62}[\w.-])?")
_VIEWS = ["watches", "indicators"]


class Matches(NamedTuple):
    name: str
    indicators: int | None
    active: int | None
    pending: int | None
    """Those that the service has yet to be asked about."""
    condition: str
    problem: str | None = None
    """Why the condition no longer runs."""


def set_watch(warehouse: Warehouse, settings: Settings, name: str, text: str) -> list[str]:
    """Store the watch, in place of any of that name, once its condition has run on every indicator."""
    if not _NAME.fullmatch(name):
        raise UsageError(f"A watch cannot be called {name[:80]!r}. Use up to 64 letters, digits, spaces and -_.")
    with warehouse.store.lock("watches"), deciding(warehouse, settings, WATCH_LOG, *_VIEWS) as connection:
        held = _conditions(connection)
        if name not in held and len(held) >= MAX_WATCHES:
            raise UsageError(f"There are {MAX_WATCHES} watches, which is the limit. Join some with OR.")
        total, active, pending = _counts(connection, checked_condition(connection, text))
        if held.get(name) != text:
            record(warehouse, WATCH_LOG, "watch", {"name": name, "condition": text})
    matches = f"{counted(total, 'indicator')} now: {active:,} active, {pending:,} pending enrichment"
    was = [f"Its condition was: {held[name]}"] if held.get(name, text) != text else []
    return [f"The watch {name} matches {matches}.", *was]


def end_watch(warehouse: Warehouse, settings: Settings, name: str) -> list[str]:
    with warehouse.store.lock("watches"), deciding(warehouse, settings, WATCH_LOG, "watches") as connection:
        # One that has ended is no mistake: the command that ended it may have been interrupted.
        if not connection.execute(f"FROM {WATCH_LOG.name} WHERE name = ? LIMIT 1", [name]).fetchall():
            raise _unknown(name)
        if condition := _conditions(connection).get(name):
            record(warehouse, WATCH_LOG, "undo", {"name": name})
    return [f"The watch {name} has ended.", *([f"Its condition was: {condition}"] if condition else [])]


def list_watches(warehouse: Warehouse, settings: Settings, name: str | None = None) -> list[Matches]:
    """All of them, or the one of this name. It writes nothing."""
    found = []
    with working_views(warehouse, settings, _VIEWS) as connection:
        for watch in stored_watches(connection):
            if name in (None, watch.name):
                try:
                    if watch.condition is None:
                        raise UsageError(watch.problem)
                    found.append(Matches(watch.name, *_counts(connection, watch.condition), watch.text))
                except UsageError as error:
                    found.append(Matches(watch.name, None, None, None, watch.text, str(error)))
    if name is not None and not found:
        raise _unknown(name)
    return found


def broken_watches(warehouse: Warehouse, settings: Settings) -> list[str]:
    """A sentence for each watch that `watched` leaves out. It reads no indicator, and writes nothing."""
    if WATCH_LOG.name not in warehouse.published():
        return []
    with working_views(warehouse, settings, _VIEWS) as connection:
        return [
            f"The watch {watch.name!r} is ignored until it is set again or ended. {watch.problem}"
            for watch in stored_watches(connection)
            if watch.problem
        ]


def _conditions(connection: Connection) -> dict[str, str]:
    return dict(connection.execute("SELECT name, condition FROM watches").fetchall())


def _counts(connection: Connection, condition: str) -> tuple[int, int, int]:
    try:
        ((total, active, pending),) = connection.execute(f"{read_sql(__file__, 'watch_counts')} {condition}").fetchall()
    except duckdb.IOException:
        raise
    except duckdb.Error as error:
        raise condition_error(error) from None
    return total, active, pending


def _unknown(name: str) -> UsageError:
    return UsageError(f"There is no watch {name[:80]!r}. `ioclake watch` lists them, and --where sets one.")
