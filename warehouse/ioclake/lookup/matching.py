"""The indicators and related values that each question matches."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_address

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
    """The columns of `indicators`, and `match` and `inactive_reason`. The best come first."""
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
        return bool(self.question.network) and all(hit["match"] == "range" for hit in self.hits)


def match(connection: Connection, questions: Sequence[Question], *, every_grade: bool = False) -> list[Result]:
    """A result for each question, with its best hits unless `every_grade`."""
    results = [Result(question) for question in questions]
    observables = [
        {"question": number, "reading": reading} | observable.as_row()
        for number, question in enumerate(questions)
        for reading, observable in enumerate(question.readings)
    ]
    # Not as a parameter or an Arrow table: importing what those need takes longer than the look-up.
    connection.execute(
        f"SET VARIABLE every_grade = {every_grade}; CREATE OR REPLACE TABLE observables AS "
        f"SELECT unnest(from_json({literal(json.dumps(observables))}, '{_OBSERVABLES}'), recursive := true)"
    )
    for hit in rows_about(connection, "hits"):
        results[hit["question"]].hits.append(hit)
    for result in results:
        network = result.question.network
        if network and not any(hit["match"] == "exact" and _has_host_bits(result) for hit in result.hits):
            _fill_range(connection, result, network)
    return results


def _has_host_bits(result: Result) -> bool:
    """Whether the text, such as `192.0.2.1/8`, is likelier a URL than a range."""
    return result.question.network is not None and result.observable.host != str(result.question.network[0])


def _fill_range(connection: Connection, result: Result, network: IPv4Network | IPv6Network) -> None:
    if isinstance(network, IPv4Network):
        prefix = "".join(f"{octet}." for octet in network[0].packed[: network.prefixlen // 8])
    else:
        first_group = int(network[0]) >> 112
        prefix = f"{first_group:x}:" if first_group and network.prefixlen >= 16 else ""
    connection.execute(f"SET VARIABLE prefix = {literal(prefix)}")
    candidates = connection.execute(read_sql(__file__, "addresses")).fetchall()
    inside = sorted((ip_address(host), host, flagged) for host, flagged in candidates if _is_in(host, network))
    place = {host: number for number, (_, host, _) in enumerate(inside)}
    hits = rows_about(connection, "in_range", place) if place else []
    result.hits = sorted(
        hits, key=lambda hit: (place[hit["host"]], hit["kind"] == "url", not hit["active"], hit["value"])
    )
    listed = {hit["value"] for hit in hits}
    result.related_in_range = [host for _, host, flagged in inside if flagged and host not in listed]


def _is_in(host: str, network: IPv4Network | IPv6Network) -> bool:
    try:
        return ip_address(host) in network
    except ValueError:  # a URL's host, such as 300.1.2.3
        return False
