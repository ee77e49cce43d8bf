"""A look-up from end to end."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ioclake.catalog.views import open_views
from ioclake.formatting import for_people
from ioclake.lookup import wording
from ioclake.lookup.asking import Question
from ioclake.lookup.cards import cards, name_of
from ioclake.lookup.coverage import COVERAGE_VIEWS, describe_coverage
from ioclake.lookup.dossier import dossier
from ioclake.lookup.knowledge import Knowledge
from ioclake.lookup.matching import Result, match
from ioclake.lookup.rendering import Card
from ioclake.settings import Settings
from ioclake.sources.endpoints import ENDPOINTS
from ioclake.storage.engine import Connection
from ioclake.storage.warehouse import Warehouse
from ioclake.text import valid_text

VALUES_A_BATCH = 10_000

_COLUMNS = (
    *("query", "kind", "value", "host", "first_seen", "last_seen", "days_listed", "revoked", "expires_on", "active"),
    *("enrichment", "verdict", "malware_family", "answered_at", "conditional", "suppressed", "suppression_reason"),
    *("match", "relations", "family", "family_source", "labels", "confidence", "tlp"),
)
_AFTER_DOSSIER = ("pap", "statements", "feeds", "file_id", "inactive_reason", "withheld")
_VIEWS = (
    *("_matches", "_on_hosts", "_described", "_is_best", "_with_withholding"),
    *("_flagged", "_links", "_latest_answers", "_sightings"),
    *COVERAGE_VIEWS,
    *(endpoint.view for endpoint in ENDPOINTS.values()),
)


@contextmanager
def searching(
    warehouse: Warehouse, settings: Settings, questions: Sequence[Question], depth: int = 0
) -> Iterator["Search"]:
    """With a depth, each value gets its dossier."""
    with open_views(warehouse, settings, _VIEWS) as connection:
        connection.execute("SET SESSION parquet_metadata_cache = true")  # it would parse the same footers twice
        yield Search(connection, questions, depth)


class Search:
    """Read `cards` or `rows`, which work through the questions in batches, and then `notes`."""

    def __init__(self, connection: Connection, questions: Sequence[Question], depth: int) -> None:
        self._connection, self._questions, self._depth = connection, questions, depth
        self.columns = (*_COLUMNS, *["dossier"] * bool(depth), *_AFTER_DOSSIER)
        self.notes: list[str] = []
        """What was not found, and which days were searched."""

    def cards(self) -> Iterator[Card]:
        for results in self._batches(as_rows=False):
            yield from (card for _, card in self._cards(results))

    def rows(self) -> Iterator[list[Any]]:
        for results in self._batches(as_rows=True):
            knowledge = Knowledge(self._connection, {name_of(hit) for result in results for hit in result.hits})
            dossiers: dict[str, dict[str, list[str]]] = {}
            for result, card in self._cards(results) if self._depth else ():
                dossiers.setdefault(result.question.text, card.sections)
            for result in results:
                for hit in result.hits:
                    whole = hit | {
                        "query": valid_text(result.observable.observed),
                        "relations": _relations(knowledge, name_of(hit)),
                        "dossier": dossiers.pop(result.question.text, None),
                    }
                    yield [whole[column] for column in self.columns]

    def _batches(self, *, as_rows: bool) -> Iterator[list[Result]]:
        any_unlisted = False
        for start in range(0, len(self._questions), VALUES_A_BATCH):
            results = match(self._connection, self._questions[start : start + VALUES_A_BATCH])
            self.notes += _notes(self._connection, results, as_rows=as_rows)
            any_unlisted |= any(all(hit["match"] == "related" for hit in result.hits) for result in results)
            yield results
        if any_unlisted:
            self.notes.append(describe_coverage(self._connection))

    def _cards(self, results: Sequence[Result]) -> Iterator[tuple[Result, Card]]:
        for result, subject, card in cards(self._connection, results):
            if self._depth and subject:
                card.sections = dossier(self._connection, subject.value, self._depth)
            yield result, card


def _relations(knowledge: Knowledge, name: str) -> list[dict[str, str]]:
    links = {
        (link.name, link.relation, link.other) if link.outgoing else (link.other, link.relation, link.name)
        for link in knowledge.links(name)
    }
    return [dict(zip(("source", "relation", "target"), link, strict=True)) for link in sorted(links)]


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
