"""Telling a person of the listed values that are protected, and letting them through."""

from typing import Any

from ioclake.catalog.protected import OVERRIDE_LOG
from ioclake.catalog.views import working_views
from ioclake.curation.decisions import deciding, record
from ioclake.curation.rules import parse_rule
from ioclake.errors import UsageError
from ioclake.observables.canonical import canonical_url
from ioclake.observables.kinds import defang
from ioclake.settings import Settings
from ioclake.storage.engine import read_sql
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted, printable

COLUMNS = ["kind", "value", "first_seen", "last_seen", "verdict", "family"]
_NAMED = 5


def protected_values(warehouse: Warehouse, settings: Settings) -> list[tuple[Any, ...]]:
    """Rows of COLUMNS, the newest first."""
    with working_views(warehouse, settings, ["_protected_listings"]) as connection:
        rows = connection.table("_protected_listings").order("first_seen DESC, value")
        return rows.select(*COLUMNS).fetchall()


def protected_notes(warehouse: Warehouse, settings: Settings) -> list[str]:
    """For `status`. A popular name can be malicious too, and only a person can tell."""
    if not (rows := protected_values(warehouse, settings)):
        return []
    names = ", ".join(printable(defang(kind, value))[:80] for kind, value, *_ in rows[:_NAMED])
    return [
        f"{counted(len(rows), 'listed value is', 'listed values are')} protected, and so not exported. "
        f"The newest: {names}. `ioclake unprotect` lists them, and lets one through."
    ]


def unprotect(warehouse: Warehouse, settings: Settings, text: str, reason: str, *, undo: bool) -> str:
    """Returns what changed."""
    if not undo and not reason.strip():
        raise UsageError('Say why, as in --reason "confirmed C2".')
    rule = parse_rule(text)
    shown = defang(rule.kind, rule.value)
    with deciding(warehouse, settings, OVERRIDE_LOG, "_is_protected", "_whole_site") as connection:
        host = canonical_url(rule.value)[0] if rule.kind == "url" else rule.key
        query = read_sql(__file__, "protection")
        ((lifted, protected),) = connection.execute(query, [rule.kind, host, rule.key]).fetchall()
    if not lifted and not protected:
        raise UsageError(f"{shown} is not protected. `ioclake lookup` says whether it is exported, and if not, why.")
    if lifted != undo:
        # Nothing is recorded, but the caller still finishes the work of a command that was interrupted.
        return f"{shown} is already {'let through' if lifted else 'protected'}."
    row = {"kind": rule.kind, "value": rule.value, "key": rule.key, "unprotected": not undo}
    record(warehouse, OVERRIDE_LOG, "entry", row | {"reason": printable(reason)})
    return f"{shown} is protected again." if undo else f"{shown} is no longer protected."
