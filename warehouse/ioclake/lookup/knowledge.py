"""What the reports and our own logs say of values, listed or not."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from ioclake.observables.canonical import canonical_url
from ioclake.observables.kinds import InvalidValue, recognise
from ioclake.storage.engine import Connection, literal, read_sql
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
    rows = connection.execute(f"SET VARIABLE names = {listed}::JSON::VARCHAR[]; {sql}").fetchall()
    columns = [column[0] for column in connection.description or ()]
    return [dict(zip(columns, row, strict=True)) for row in rows]


def kind_of(value: str) -> str:
    try:
        return recognise(value).kind
    except InvalidValue:  # a name of one label, or a URL with no host
        return "url" if "/" in value else "domain"


def sightings_of(connection: Connection, values: Iterable[str]) -> dict[str, Row]:
    return {row["value"]: row for row in rows_about(connection, "sightings", set(values))}


def urls_on(connection: Connection, hosts: Collection[str]) -> Mapping[str, list[Row]]:
    """The listed URLs of each host, the active and most recent first."""
    urls = defaultdict(list)
    for hit in rows_about(connection, "on_hosts", hosts) if hosts else ():
        if hit["kind"] == "url":
            urls[hit["host"]].append(hit)
    return urls


class Knowledge:
    """About some hashes, canonical hosts and URLs. Each part is read for them all at once, when it is first needed."""

    def __init__(self, connection: Connection, values: Iterable[str]) -> None:
        self._connection = connection
        keys = {value: canonical_url(value)[1] if "/" in value else value for value in values}
        known = defaultdict(list)
        for row in rows_about(connection, "names", set(keys.values())):
            known[row["key"]].append(row["name"])
        self._names = {value: list(dict.fromkeys([value, *known[key]])) for value, key in keys.items()}

    def names(self, value: str) -> list[str]:
        """The value, and the others under which the reports know it."""
        return self._names[value]

    def state(self, value: str) -> Row | None:
        return self._first(self._states, value)

    def report(self, value: str) -> Row | None:
        return self._first(self._reports, value)

    def links(self, value: str) -> list[Link]:
        return [link for name in self._names[value] for link in self._links.get(name, ())]

    def _first(self, rows: Mapping[str, Row], value: str) -> Row | None:
        return next((rows[name] for name in self._names[value] if name in rows), None)

    def _rows(self, query: str) -> list[Row]:
        return rows_about(self._connection, query, {name for names in self._names.values() for name in names})

    @cached_property
    def _states(self) -> dict[str, Row]:
        return {row["value"]: row for row in self._rows("states")}

    @cached_property
    def _reports(self) -> dict[str, Row]:
        return {row["name"]: row for row in self._rows("reports")}

    @cached_property
    def _links(self) -> dict[str, list[Link]]:
        links = defaultdict(list)
        for row in self._rows("relations"):
            links[row["name"]].append(Link(**row))
        return links
