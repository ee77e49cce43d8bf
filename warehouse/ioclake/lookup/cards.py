"""A few lines on each value: first what is known of the value itself, then its neighbours summed up."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ioclake.lookup import wording
from ioclake.lookup.knowledge import Knowledge, Link, Row, kind_of, sightings_of, urls_on
from ioclake.lookup.matching import Result
from ioclake.lookup.rendering import Card
from ioclake.lookup.wording import joined
from ioclake.observables.kinds import HOST_KINDS, refang
from ioclake.storage.engine import Connection
from ioclake.text import counted

_MATCHES = {
    "exact": "exact",
    "alias": "alias: the listed value is another hash of this file",
    "path": "path: this URL is not listed, but one that differs only in its query is",
    "host": "host: this value is not listed, and only the host is the same",
    "subdomain": "subdomain: this name is not listed, but it is under a domain that is",
    "range": "range: this address is not listed by itself, but it is inside a range that is",
    "related": "related: this URL is not listed, but the service flags its host",
}
_RELATED = "related: not an indicator, but the service calls it {verdict}"
_MOST_SHOWN = 3

Lines = Iterator[tuple[str, str | None]]


class Subject(NamedTuple):
    """What one card is about."""

    result: Result
    value: str
    """As the reports name it."""
    hit: Row | None
    """None if it is neither listed nor related."""
    near: Sequence[Row] = ()
    """The hits that are not the value itself."""


def name_of(hit: Row) -> str:
    return str(hit["host"] if hit["kind"] == "domain" else hit["value"])


def subjects(result: Result) -> list[Subject]:
    """The asked value first, whether or not it is a hit."""
    asked = result.observable
    own: list[Row] = []
    near: list[Row] = []
    for hit in result.hits + result.beside:
        is_host = hit["kind"] in HOST_KINDS
        itself = hit["match"] in ("exact", "alias") or (hit["match"] == "related" and is_host == asked.is_host)
        (own if itself else near).append(hit)
    # A host's front page is an exact hit too.
    own.sort(key=lambda hit: asked.is_host and hit["kind"] == "url")
    found = [Subject(result, name_of(hit), hit) for hit in own]
    if not own or (asked.is_host and own[0]["kind"] == "url"):
        found.insert(0, Subject(result, result.value, None))
    return [found[0]._replace(near=near), *found[1:]]


def cards(connection: Connection, results: Sequence[Result]) -> Iterator[tuple[Result, Subject | None, Card]]:
    """Each card, with its subject if that is one value. A value of which nothing is known has none."""
    about = [[] if result.is_range else subjects(result) for result in results]
    knowledge = Knowledge(connection, (subject.value for some in about for subject in some))
    # A host's own state says nothing of its URLs, which may be blocked when it is not.
    listed = [some for some in about if some and some[0].hit and _is_listed_host(some[0].hit)]
    urls = urls_on(connection, {some[0].value for some in listed})
    for some in listed:
        some[0] = some[0]._replace(near=[*some[0].near, *urls[some[0].value]])
    values = {hit["value"] for result in results for hit in result.hits}
    for subject in chain(*about):
        values.update(knowledge.names(subject.value), (hit["value"] for hit in subject.near))
    sightings = sightings_of(connection, values)
    for result, some in zip(results, about, strict=True):
        if result.is_range and (result.hits or result.related_in_range):
            yield result, None, Card("range", str(result.question.network), _filled(_range(result, sightings)))
        for subject in some:
            if subject.hit or subject.near or knowledge.report(subject.value) or knowledge.links(subject.value):
                kind, value = (subject.hit["kind"], subject.hit["value"]) if subject.hit else (None, subject.value)
                lines = _filled(_lines(subject, value, knowledge, sightings))
                yield result, subject, Card(kind or kind_of(value), value, lines)


def _is_listed_host(hit: Row) -> bool:
    return hit["kind"] in HOST_KINDS and hit["match"] == "exact"


def _filled(lines: Lines) -> list[tuple[str, str]]:
    return [(label, text) for label, text in lines if text]


def _lines(subject: Subject, title: str, knowledge: Knowledge, sightings: dict[str, Row]) -> Lines:
    hit, report, asked = subject.hit, knowledge.report(subject.value), subject.result.observable.observed
    yield "asked", asked if refang(asked) != title else None
    yield from _standing(subject)
    known = hit or report or {}
    enrichment = (hit or knowledge.state(subject.value) or {}).get("enrichment", "not asked").replace("_", " ")
    verdict = known.get("verdict") or f"none ({enrichment})"
    in_passing = hit and hit["match"] == "related" and hit["enrichment"] != "answered"
    yield "verdict", verdict + " (in the report of what dropped or served it)" * bool(in_passing)
    family = known.get("family") or known.get("malware_family")
    yield "family", family and family + " (from the feed)" * (known.get("family_source") == "feed")
    if report:
        yield "report", joined([wording.gist(report), f"fetched {report['fetched_at'].date()}"])
    if hit:
        confidence = hit["confidence"] is not None and f"confidence {hit['confidence']}"
        markings = [hit[name] and f"{name.upper()}:{hit[name].upper()}" for name in ("tlp", "pap")]
        yield "feed", joined([joined(hit["labels"] or (), ", "), confidence, *markings, *(hit["statements"] or ())])
    for name in dict.fromkeys([title, *knowledge.names(subject.value)]):
        if name in sightings:
            yield "seen", wording.seen(sightings[name]) + f" (as {name})" * (name != title)
    yield from _near(subject.near, sightings)
    yield from (("relation", _relation(group)) for group in wording.grouped(knowledge.links(subject.value)))


def _standing(subject: Subject) -> Lines:
    if (hit := subject.hit) is None:
        yield "match", _MATCHES[subject.near[0]["match"]] if subject.near else "none: no feed lists it"
        return
    if hit["match"] == "related":
        yield "match", _RELATED.format(**hit)
    else:
        yield "match", _MATCHES[hit["match"]]
        days = f"{hit['first_seen']} to {hit['last_seen']}, on {counted(hit['days_listed'], 'day')}"
        yield "listed", f"since {hit['first_seen']}" if hit["on_polled_list"] else days
        yield "named by", ", ".join(hit["feeds"])
    yield "state", wording.state(hit)
    yield "export", wording.export(hit)


def _near(hits: Sequence[Row], sightings: dict[str, Row]) -> Lines:
    for hit in hits:
        if hit["kind"] != "url":
            yield {"subdomain": "under", "range": "inside"}.get(hit["match"], "host"), _line(hit, sightings)
    if urls := [hit for hit in hits if hit["kind"] == "url"]:
        where = "with this path" if urls[0]["match"] == "path" else "on this host"
        yield "urls", _total(urls, f"{counted(len(urls), 'listed URL')} {where}", sightings)
        shown = sorted(urls, key=lambda hit: hit["value"] not in sightings)[:_MOST_SHOWN]
        yield from (("", _line(hit, sightings)) for hit in shown)
        if len(urls) > _MOST_SHOWN:
            yield "", f"and {len(urls) - _MOST_SHOWN:,} more, which the view indicators has under this host"


def _range(result: Result, sightings: dict[str, Row]) -> Lines:
    yield "listed", _total(result.hits, f"{counted(len(result.hits), 'indicator')} in or around it", sightings)
    yield from (("", _line(hit, sightings)) for hit in result.hits)
    if result.related_in_range:
        yield "related", f"not listed, but flagged by the service: {wording.some(result.related_in_range, 20)}"


def _total(hits: Sequence[Row], what: str, sightings: dict[str, Row]) -> str:
    sighted = sum(hit["value"] in sightings for hit in hits)
    active, exported = sum(hit["active"] for hit in hits), sum(not hit["withheld"] for hit in hits)
    return joined(
        [
            f"{what}, {active:,} active, {exported:,} exported",
            sighted and f"{sighted:,} seen in our logs",
            wording.tally(hit["family"] for hit in hits),
        ]
    )


def _line(hit: Row, sightings: dict[str, Row]) -> str:
    sighting = sightings.get(hit["value"])
    return f"{hit['value']} ({joined([wording.in_short(hit), sighting and wording.seen(sighting)])})"


def _relation(group: Sequence[Link]) -> str:
    if len(group) == 1:
        known = joined([group[0].verdict, group[0].malware_family, group[0].seen and "seen in our logs"])
        return wording.sentence(group, group[0].name, group[0].other + f" ({known})" * bool(known))
    others = [link.other for link in group]
    examples = wording.some(others, _MOST_SHOWN if max(map(len, others[:_MOST_SHOWN])) < 40 else 1)
    return f"{wording.summed_up(group, 'it')}: {examples}"
