"""A look-up from end to end."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ioclake.catalog.indicators.outdated import is_outdated
from ioclake.catalog.views import explained_errors, open_views
from ioclake.formatting import for_people
from ioclake.lookup import wording
from ioclake.lookup.asking import Question
from ioclake.lookup.cards import cards, name_of
from ioclake.lookup.coverage import describe_coverage
from ioclake.lookup.dossier import dossier
from ioclake.lookup.knowledge import Knowledge
from ioclake.lookup.matching import Result, match
from ioclake.lookup.rendering import Card
from ioclake.settings import Settings
from ioclake.sources.endpoints import ENDPOINTS
from ioclake.storage.engine import Connection
from ioclake.storage.warehouse import Warehouse
from ioclake.text import valid_text

COLUMNS = (
    *("query", "kind", "value", "host", "first_seen", "last_seen", "days_listed", "revoked", "expires_on", "active"),
    *("enrichment", "verdict", "malware_family", "answered_at", "conditional", "suppressed", "suppression_reason"),
    *("match", "relations", "family", "family_source", "labels", "confidence", "tlp"),
)
_FOR_ROWS = ("_found", "_is_best", "_flagged", "_links", "_latest_answers", "feed_days")
_FOR_CARDS = (*_FOR_ROWS, "_sightings", *(endpoint.view for endpoint in ENDPOINTS.values()))
_OUTDATED = (
    "An earlier ioclake read these packages. Values, families and markings may be missing until `ioclake run` has "
    "read them again."
)


class Findings(NamedTuple):
    cards: list[Card]
    columns: Sequence[str]
    rows: list[list[Any]]
    notes: list[str]
    """What was not found, and which days were searched."""


def search(
    warehouse: Warehouse, settings: Settings, questions: Sequence[Question], *, as_rows: bool, depth: int = 0
) -> Findings:
    """Cards, or else rows. With a depth, each value gets its dossier."""
    views = _FOR_ROWS if as_rows and not depth else _FOR_CARDS
    outdated = [_OUTDATED] if is_outdated(warehouse) else []
    with open_views(warehouse, settings, views) as connection, explained_errors():
        results = match(connection, questions)
        made: dict[str, list[Card]] = {}
        for result, subject, card in cards(connection, results) if depth or not as_rows else ():
            if depth and subject:
                card.sections = dossier(connection, subject.value, depth)
            made.setdefault(result.question.text, []).append(card)
        return Findings(
            [card for some in made.values() for card in some],
            (*COLUMNS, "dossier") if depth else COLUMNS,
            list(_rows(connection, results, made if depth else None)) if as_rows else [],
            [*_notes(connection, results, as_rows=as_rows), *outdated],
        )


def _rows(connection: Connection, results: Sequence[Result], made: dict[str, list[Card]] | None) -> Iterator[list[Any]]:
    knowledge = Knowledge(connection, {name_of(hit) for result in results for hit in result.hits})
    for result in results:
        for place, hit in enumerate(result.hits):
            links = {
                (link.name, link.relation, link.other) if link.outgoing else (link.other, link.relation, link.name)
                for link in knowledge.links(name_of(hit))
            }
            relations = [dict(zip(("source", "relation", "target"), link, strict=True)) for link in sorted(links)]
            whole = hit | {"query": valid_text(result.observable.observed), "relations": relations}
            row = [whole[column] for column in COLUMNS]
            if made is not None:
                row.append(None if place else made[result.question.text][0].sections)
            yield row


def _notes(connection: Connection, results: Sequence[Result], *, as_rows: bool) -> Iterator[str]:
    missed = [result for result in results if not result.hits]
    knowledge = Knowledge(connection, (result.value for result in missed)) if missed else None
    for result in results:
        text = for_people(result.question.text)
        if knowledge and not result.hits:
            verdict = (knowledge.state(result.value) or {}).get("verdict")
            said = f" (no feed lists it, but the service's verdict is {verdict})" if verdict else ""
            yield f"Not found: {text}{said}"
        if result.related_in_range and (as_rows or not result.hits):
            yield f"In {text}, the service flags the unlisted {wording.some(result.related_in_range, 20)}."
    if any(all(hit["match"] == "related" for hit in result.hits) for result in results):
        yield describe_coverage(connection)
