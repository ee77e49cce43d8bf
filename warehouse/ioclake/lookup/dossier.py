"""The sections that `--full` adds to a card: the value's whole report, and its neighbours."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from ioclake.lookup import wording
from ioclake.lookup.asking import Question
from ioclake.lookup.cards import name_of
from ioclake.lookup.knowledge import Knowledge, Link, Row, kind_of, sightings_of, urls_on
from ioclake.lookup.matching import match
from ioclake.lookup.report_sections import report_sections
from ioclake.lookup.wording import joined
from ioclake.observables.canonical import canonical_url
from ioclake.observables.extract import Observable, of_host, of_url
from ioclake.observables.kinds import HASH_LENGTHS, HOST_KINDS
from ioclake.storage.engine import Connection
from ioclake.text import counted

# Members of a group, by depth, and neighbours whose own are shown.
_MOST_SHOWN = {1: 10, 2: 5}
_MOST_FOLLOWED = 10


class _Ring:
    """Values at one distance from the subject, with their links and hits."""

    def __init__(self, connection: Connection, values: Sequence[str]) -> None:
        self.knowledge = Knowledge(connection, values)
        results = match(connection, [Question(value, [_observable(value)]) for value in values])
        self._hits = {result.question.text: result.hits for result in results}
        self._urls = urls_on(connection, [value for value in values if kind_of(value) in HOST_KINDS])
        hits = chain(*self._hits.values(), *self._urls.values())
        names = chain(*map(self.knowledge.names, values))
        self._sightings = sightings_of(connection, chain(names, (hit["value"] for hit in hits)))

    def links(self, value: str) -> list[Link]:
        """Those of the reports, and those between a URL and its host."""
        links = self.knowledge.links(value)
        if kind_of(value) == "url":
            host = canonical_url(value)[0]
            return [Link(value, "hosted_on", True, host), *links] if host else links
        return links + [
            Link(
                value, "hosted_on", False, url["value"], url["verdict"], url["family"], url["value"] in self._sightings
            )
            for url in self._urls[value]
        ]

    def hit(self, value: str) -> Row | None:
        names = self.knowledge.names(value)
        is_url = kind_of(value) == "url"
        for hit in self._hits[value]:
            if name_of(hit) in names or (is_url and hit["match"] == "exact"):
                return hit
        return None

    def verdict(self, value: str) -> str | None:
        return (self.hit(value) or self.knowledge.report(value) or {}).get("verdict")

    def line(self, value: str) -> str:
        hit, report = self.hit(value), self.knowledge.report(value)
        if hit and hit["match"] != "related":
            standing = wording.in_short(hit)
        else:
            suppressed = hit and hit["suppressed"] and f"suppressed: {hit['suppression_reason']}"
            standing = joined([self.verdict(value), report and report["malware_family"], "not listed", suppressed])
        names = dict.fromkeys([*self.knowledge.names(value), *([hit["value"]] if hit else [])])
        seen = [wording.seen(self._sightings[name]) for name in names if name in self._sightings]
        return f"{value} ({joined([*seen, standing, report and wording.gist(report)])})"


def dossier(connection: Connection, value: str, depth: int) -> dict[str, list[str]]:
    ring = _Ring(connection, [value])
    sections = report_sections(connection, kind_of(value), ring.knowledge.names(value))
    return sections | dict(_neighbours(connection, ring, value, depth))


def _neighbours(connection: Connection, ring: _Ring, subject: str, depth: int) -> Iterator[tuple[str, list[str]]]:
    followed, nearer = [subject], set(ring.knowledge.names(subject))
    for distance in range(1, depth + 1):
        groups = [
            group
            for value in followed
            for group in wording.grouped(link for link in ring.links(value) if link.other not in nearer)
        ]
        if not groups:
            return
        shown = _shown(groups, _MOST_SHOWN[distance])
        ring = _Ring(connection, list(chain(*shown)))
        for group, values in zip(groups, shown, strict=True):
            heading = wording.summed_up(group, "it" if distance == 1 else group[0].name)
            rest = len(group) - len(values)
            more = f"and {rest:,} more" if values else "shown above"
            yield f"Depth {distance}: {heading}", [*map(ring.line, values), *[more] * bool(rest)]
        if distance < depth:
            # Each group in turn gives its worst. What is benign, such as a time server, links files that share nothing.
            turns = filter(None, chain(*zip_longest(*shown)))
            followed = [value for value in turns if ring.verdict(value) != "benign"][:_MOST_FOLLOWED]
            others = {link.other for group in groups for link in group}
            nearer.update(others, *map(ring.knowledge.names, chain(*shown)))
            if left := len(others) - len(followed):
                why = f"benign ones, and any after the worst {_MOST_FOLLOWED}"
                yield "Not followed", [f"{counted(left, 'neighbour')}: {why}"]


def _shown(groups: Sequence[Sequence[Link]], most: int) -> list[list[str]]:
    """The first of each group that no earlier group shows."""
    shown: list[list[str]] = []
    for group in groups:
        taken = set(chain(*shown))
        shown.append([link.other for link in group if link.other not in taken][:most])
    return shown


def _observable(value: str) -> Observable:
    kind = kind_of(value)
    return (
        Observable(value, value) if kind in HASH_LENGTHS else of_url(value) if kind == "url" else of_host(value, value)
    )
