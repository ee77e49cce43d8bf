"""What the reports and our own logs say of values, listed or not."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Any, NamedTuple

from ioclake.observables.canonical import canonical_url
from ioclake.observables.kinds import InvalidValue, recognise
from ioclake.storage.engine import Connection, literal, named_rows, read_sql
from ioclake.text import valid_text

Row = dict[str, Any]


class Link(NamedTuple):
    name: str
    relation: str
    outgoing: bool
    other: str
    verdict: str | None = None
    """The service's, of the other end."""
    malware_family: str | None = None
    seen: bool = False
    """Our own logs show the other end."""


def rows_about(connection: Connection, query: str, names: Iterable[str] = ()) -> list[Row]:
    """The rows of `<query>.sql`, which finds the names in the variable `names`."""
    return rows_of(connection, read_sql(__file__, query), names)


def rows_of(connection: Connection, sql: str, names: Iterable[str]) -> list[Row]:
    listed = literal(json.dumps([valid_text(name) for name in names]))
    return named_rows(connection.execute(f"SET VARIABLE names = {listed}::JSON::VARCHAR[]; {sql}"))


def kind_of(value: str) -> str:
    try:
        return recognise(value).kind
    except InvalidValue:  # a name of one label, or a URL with no host
        return "url" if "/" in value else "domain"


def sightings_of(connection: Connection, values: Iterable[str]) -> dict[str, Row]:
    return {row["value"]: row for row in rows_about(connection, "sightings", set(values))}


def urls_on(connection: Connection, hosts: Collection[str]) -> Mapping[str, list[Row]]:
    """The listed URLs of each host, the active and most recent first."""
    hits = rows_about(connection, "on_hosts", hosts) if hosts else []
    return _by("host", (hit for hit in hits if hit["kind"] == "url"))


class Knowledge:
    """About some hashes, canonical hosts and URLs. Each part is read for them all at once, when it is first needed."""

    def __init__(self, connection: Connection, values: Iterable[str]) -> None:
        self._connection = connection
        keys = {value: canonical_url(value)[1] if "/" in value else value for value in values}
        known = _by("key", rows_about(connection, "names", set(keys.values())))
        self._names = {
            value: list(dict.fromkeys([value, *(row["name"] for row in known[key])])) for value, key in keys.items()
        }
        self._read: dict[str, dict[str, list[Row]]] = {}

    def names(self, value: str) -> list[str]:
        """The value, and the others under which the reports know it."""
        return self._names[value]

    def state(self, value: str) -> Row | None:
        return self._first("states", value)

    def report(self, value: str) -> Row | None:
        return self._first("reports", value)

    def links(self, value: str) -> list[Link]:
        return [Link(**row) for row in self._rows("relations", value)]

    def _first(self, query: str, value: str) -> Row | None:
        return next(iter(self._rows(query, value)), None)

    def _rows(self, query: str, value: str) -> list[Row]:
        if query not in self._read:
            self._read[query] = _by("name", rows_about(self._connection, query, set(chain(*self._names.values()))))
        return [row for name in self._names[value] for row in self._read[query].get(name, ())]


def _by(column: str, rows: Iterable[Row]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups
