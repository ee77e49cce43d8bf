"""The indicators and related values that each question matches."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_network

from ioclake.lookup.asking import Question
from ioclake.lookup.knowledge import Row, rows_about
from ioclake.observables.canonical import canonical_url
from ioclake.observables.extract import Observable
from ioclake.observables.kinds import refang
from ioclake.observables.unwrap import unwrap
from ioclake.storage.engine import Connection, literal, read_sql

_OBSERVABLES = (
    '[{"question": "INTEGER", "reading": "INTEGER", "observed": "VARCHAR", "hash": "VARCHAR", "host": "VARCHAR", '
    '"url": "VARCHAR", "is_host": "BOOLEAN", "written": "VARCHAR"}]'
)


@dataclass
class Result:
    question: Question
    hits: list[Row] = field(default_factory=list)
    """The columns of `indicators`, and `match` and `withheld`. The best come first."""
    beside: list[Row] = field(default_factory=list)
    """The domains and addresses that it is on or under, where a better hit hides them."""
    related_in_range: list[str] = field(default_factory=list)

    @property
    def observable(self) -> Observable:
        """The reading that matched, else the likeliest."""
        return self.question.readings[self.hits[0].get("reading", 0) if self.hits else 0]

    @property
    def value(self) -> str:
        """What was asked, as the service would be sent it."""
        asked = self.observable
        if name := asked.hash or (asked.is_host and asked.host):
            return name
        written = refang(asked.observed)
        return written if canonical_url(written)[1] == asked.url else refang(unwrap(asked.observed))

    @property
    def is_range(self) -> bool:
        return bool(self.question.network) and all("range" in (hit["match"], hit["kind"]) for hit in self.hits)


def match(connection: Connection, questions: Sequence[Question]) -> list[Result]:
    """A result for each question."""
    results = [Result(question) for question in questions]
    observables = [
        {"question": number, "reading": reading} | observable.as_row()
        for number, question in enumerate(questions)
        for reading, observable in enumerate(question.readings)
    ]
    # Not as a parameter or an Arrow table: importing what those need takes longer than the look-up.
    connection.execute(
        "CREATE OR REPLACE TABLE observables AS "
        f"SELECT unnest(from_json({literal(json.dumps(observables))}, '{_OBSERVABLES}'), recursive := true)"
    )
    for hit in rows_about(connection, "hits"):
        result = results[hit["question"]]
        (result.hits if hit["is_best"] else result.beside).append(hit)
    for result in results:
        network = result.question.network
        if network and not _is_listed_url(result, network):
            _fill_range(connection, result, network)
    return results


def _is_listed_url(result: Result, network: IPv4Network | IPv6Network) -> bool:
    """`192.0.2.1/8` does not start a range, so it is taken for a URL if a feed lists that."""
    listed = any(hit["match"] == "exact" and hit["kind"] == "url" for hit in result.hits)
    return listed and result.observable.host != str(network[0])


def _fill_range(connection: Connection, result: Result, network: IPv4Network | IPv6Network) -> None:
    if isinstance(network, IPv4Network):
        prefix = "".join(f"{octet}." for octet in network[0].packed[: network.prefixlen // 8])
    else:
        first_group = int(network[0]) >> 112
        prefix = f"{first_group:x}:" if first_group and network.prefixlen >= 16 else ""
    connection.execute(f"SET VARIABLE prefix = {literal(prefix)}")
    candidates = connection.execute(read_sql(__file__, "addresses")).fetchall()
    inside = sorted((found, name, flagged) for name, flagged in candidates if (found := _overlap(name, network)))
    place = {name: number for number, (_, name, _) in enumerate(inside)}
    hits = rows_about(connection, "on_hosts", place) if place else []
    hits.sort(
        key=lambda hit: (place[hit["host"] or hit["value"]], hit["kind"] == "url", not hit["active"], hit["value"])
    )
    result.hits = [hit | {"match": "exact" if hit["value"] == str(network) else "range"} for hit in hits]
    listed = {hit["value"] for hit in hits}
    result.related_in_range = [name for _, name, flagged in inside if flagged and name not in listed]


def _overlap(name: str, network: IPv4Network | IPv6Network) -> tuple[int, int] | None:
    """Where an address or a range stands, if it shares an address with the network."""
    try:
        other = ip_network(name)
    except ValueError:  # a URL's host, such as 300.1.2.3
        return None
    return (int(other[0]), other.prefixlen) if other.version == network.version and other.overlaps(network) else None
