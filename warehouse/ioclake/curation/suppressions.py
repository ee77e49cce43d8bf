"""Marking false positives, singly or as named sets, and lifting those marks. Each says what it changed."""

import getpass
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from ioclake import calendar
from ioclake.catalog.suppressions import SUPPRESSION_LOG
from ioclake.curation.decisions import deciding, record
from ioclake.curation.rules import Rule, looks_wide, parse_rule, rule_for
from ioclake.errors import UsageError
from ioclake.observables.kinds import HOST_KINDS, InvalidValue, defang, normalise
from ioclake.settings import Settings
from ioclake.storage.engine import Connection, read_sql
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted, printable

_VIEWS = ["_sort_keys", "suppressions", "_covered_by", "_suppressed"]


class Terms(NamedTuple):
    """What is recorded with each rule, beside the reason."""

    until: date | None = None
    author: str | None = None
    """By default, the user who runs this."""


NO_TERMS = Terms()


def suppress_value(
    warehouse: Warehouse, settings: Settings, text: str, reason: str, *, with_urls: bool, terms: Terms = NO_TERMS
) -> list[str]:
    if not reason.strip():
        raise UsageError('Say why, as in --reason "our own CDN".')
    end = _end(terms)
    with deciding(warehouse, settings, SUPPRESSION_LOG, *_VIEWS) as connection:
        rule = _as_listed(connection, text, with_urls)
        if with_urls and rule.kind not in HOST_KINDS:
            raise UsageError(f"--with-urls extends a domain or an address, and {_shown(rule)} is a {rule.kind}.")
        covered = _covered(connection, [rule])
        notes = [f"{_shown(rule)} is suppressed{end}. That covers {counted(covered, 'listed value')}."]
        notes += _remarks(connection, rule, covered)
    _record(warehouse, [rule], terms, reason=printable(reason))
    return notes


def undo_value(warehouse: Warehouse, settings: Settings, text: str, author: str | None = None) -> list[str]:
    condition, keys = "set_name IS NULL AND list_contains(?, key)", _keys(text)
    with deciding(warehouse, settings, SUPPRESSION_LOG, *_VIEWS) as connection:
        if not (lifted := _in_force(connection, condition, keys)):
            why = _why_not_lifted(connection, _as_listed(connection, text, with_urls=False))
            if not _was_undone(connection, condition, keys):
                raise UsageError(why)
            return [f"That was undone already. {why}"]
    _record(warehouse, lifted, Terms(author=author), undo=True)
    return _lifted(warehouse, settings, _shown(lifted[0]), lifted)


def suppress_set(
    warehouse: Warehouse, settings: Settings, name: str, rules: Sequence[Rule], reason: str, terms: Terms = NO_TERMS
) -> list[str]:
    """Put these in the place of all that the set held."""
    name, end = _set_name(name), _end(terms)
    reason = printable(reason) if reason.strip() else f"in the set {name}"
    with deciding(warehouse, settings, SUPPRESSION_LOG, *_VIEWS) as connection:
        before, now = set(_in_force(connection, "set_name = ?", name)), set(rules)
        held = connection.execute("SELECT reason, until FROM suppressions WHERE set_name = ? LIMIT 1", [name])
        unchanged = held.fetchall() == [(reason, terms.until)] and before == now
        covered = counted(_covered(connection, rules, name), "listed value")
    notes = [f"The set {name!r} has {counted(len(rules), 'entry', 'entries')}{end}. That covers {covered}."]
    if unchanged:
        return [*notes, "It is the same as before."]
    if before:
        notes.append(f"It replaces the set of that name: {len(now - before):,} added, {len(before - now):,} removed.")
    _record(warehouse, rules, terms, reason=reason, set_name=name)
    return notes


def undo_set(warehouse: Warehouse, settings: Settings, name: str, author: str | None = None) -> list[str]:
    name = _set_name(name)
    with deciding(warehouse, settings, SUPPRESSION_LOG, *_VIEWS) as connection:
        if not (lifted := _in_force(connection, "set_name = ?", name)):
            if _was_undone(connection, "set_name = ?", name):
                return [f"The set {name!r} was undone already."]
            sets = connection.sql("SELECT DISTINCT set_name FROM suppressions ORDER BY ALL").fetchall()
            names = ", ".join(repr(one) for (one,) in sets if one)
            raise UsageError(f"No set is named {name!r}. " + (f"Choose from {names}." if names else "There is none."))
    record(warehouse, SUPPRESSION_LOG, "undo", {"suppressed": False, "set_name": name, "author": _author(author)})
    return _lifted(warehouse, settings, f"The set {name!r}", lifted, name)


def too_narrow(connection: Connection) -> list[str]:
    """A sentence for each range or wildcard that ioclake 0.1 took for one value."""
    return [
        f"The suppression of {printable(value)} looks like a range or a wildcard, but covers only that text. "
        "Lift it with `ioclake suppress --undo`, then suppress it again."
        for (value,) in connection.sql("SELECT value FROM suppressions WHERE scope IS NULL ORDER BY value").fetchall()
        if looks_wide(value)
    ]


def _end(terms: Terms) -> str:
    if terms.until and terms.until < calendar.today():
        raise UsageError(f"--until {terms.until} is past, so nothing would be suppressed.")
    return f", until the end of {terms.until} (UTC)" if terms.until else ""


def _author(given: str | None) -> str:
    try:
        return printable((given or "").strip() or os.environ.get("SUDO_USER") or getpass.getuser())
    except (KeyError, OSError):  # a container may run as a user with no name
        return f"uid {os.getuid()}"


def _record(warehouse: Warehouse, rules: Sequence[Rule], terms: Terms, *, undo: bool = False, **columns: str) -> None:
    shared = {"suppressed": not undo, "author": _author(terms.author), "until": terms.until, **columns}
    record(warehouse, SUPPRESSION_LOG, "undo" if undo else "suppress", *(rule._asdict() | shared for rule in rules))


def _was_undone(connection: Connection, condition: str, parameter: object) -> bool:
    """Then the command that undid it may have been interrupted, and repeating it must finish its work."""
    query = f"FROM suppression_history WHERE NOT suppressed AND {condition} LIMIT 1"
    return bool(connection.execute(query, [parameter]).fetchall())


def _lifted(
    warehouse: Warehouse, settings: Settings, what: str, rules: Sequence[Rule], set_name: str | None = None
) -> list[str]:
    with deciding(warehouse, settings, SUPPRESSION_LOG, *_VIEWS) as connection:
        covered = _covered(connection, rules, set_name)
        still = len(connection.sql("FROM covered WHERE suppressed"))
    notes = [f"{what} is no longer suppressed. That covers {counted(covered, 'listed value')}."]
    if still:
        notes.append(f"Other suppressions still cover {still:,} of them: see the view `suppressions`.")
    return notes


def _in_force(connection: Connection, condition: str, parameter: object) -> list[Rule]:
    query = f"SELECT kind, value, key, coalesce(scope, 'value') FROM suppressions WHERE {condition}"
    return [Rule(*row) for row in connection.execute(query, [parameter]).fetchall()]


def _covered(connection: Connection, rules: Sequence[Rule], set_name: str | None = None) -> int:
    """How many listed values the rules cover. They are left in the table `covered`."""
    import pyarrow as pa

    rows = [rule._asdict() | {"set_name": set_name} for rule in rules]
    connection.register("asked", pa.Table.from_pylist(rows, SUPPRESSION_LOG.arrow_schema))
    connection.execute(f"CREATE OR REPLACE TABLE covered AS {read_sql(__file__, 'covered_values')}")
    return len(connection.table("covered"))


def _remarks(connection: Connection, rule: Rule, covered: int) -> Iterator[str]:
    if not covered:
        yield "It covers what a feed lists later too."
    if rule.scope == "file":
        query = "SELECT value FROM covered WHERE key <> ? ORDER BY length(value) DESC, value LIMIT 10"
        if others := [other for (other,) in connection.execute(query, [rule.key]).fetchall()]:
            yield f"The same file is also listed as {' and '.join(others)}, which this covers too."
    only_host = rule.scope == "value" and rule.kind in HOST_KINDS
    if only_host and (urls := _covered(connection, [rule._replace(scope="host")]) - covered):
        yield f"A host does not cover its URLs, and this one has {urls:,}. Add --with-urls to cover them."


def _as_listed(connection: Connection, text: str, with_urls: bool) -> Rule:
    """A feed may list, as a URL, what looks like a domain or like a mistake."""
    try:
        rule = parse_rule(text, with_urls=with_urls)
    except InvalidValue:
        with suppress(InvalidValue):
            if _covered(connection, [url := rule_for(normalise("url", text.strip()))]):
                return url
        raise
    if (rule.kind, rule.scope) == ("domain", "value"):
        kinds = connection.execute("SELECT kind FROM _indicator_summary WHERE value = ?", [rule.value]).fetchall()
        if kinds == [("url",)]:
            return rule_for(normalise("url", rule.value))
    return rule


def _keys(text: str) -> list[str]:
    """Those under which this text may have been suppressed, by any version of ioclake."""
    keys = []
    with suppress(InvalidValue):
        keys.append(parse_rule(text).key)
    for kind in ("domain", "url"):
        with suppress(InvalidValue):
            keys.append(normalise(kind, text.strip()).key)
    return keys


def _why_not_lifted(connection: Connection, rule: Rule) -> str:
    query = (
        "SELECT value, set_name FROM suppressions WHERE key = $1 "
        "UNION SELECT rule.value, rule.set_name FROM _covered_by('suppressions') WHERE key = $1 ORDER BY ALL LIMIT 5"
    )
    others = [
        f"{printable(value)} in the set {name!r}" if name else printable(value)
        for value, name in connection.execute(query, [rule.key]).fetchall()
    ]
    if not others:
        return f"{_shown(rule)} is not suppressed."
    return (
        f"{_shown(rule)} has no suppression of its own. It is covered by {' and '.join(others)}: undo or replace that."
    )


def _set_name(name: str) -> str:
    if not name.strip():
        raise UsageError("A set needs a name. Give one with --name.")
    return printable(name.strip())


def _shown(rule: Rule) -> str:
    return defang(rule.kind, rule.value)
