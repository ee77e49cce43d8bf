"""A person's own questions: what is sent for each, and keeping those that today's budget cannot cover."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from ioclake import calendar
from ioclake.catalog.backlog import REQUESTS
from ioclake.catalog.views import open_views
from ioclake.errors import UsageError
from ioclake.observables.kinds import Value
from ioclake.quota.ledger import Question
from ioclake.settings import Settings
from ioclake.sources.endpoints import ENDPOINTS
from ioclake.storage import logs
from ioclake.storage.engine import read_sql
from ioclake.storage.warehouse import Warehouse

MAX_VALUES = 10_000


class Request(NamedTuple):
    value: Value
    question: Question | None
    """None for a value that is not sent."""
    marking: str | None = None
    """Such as TLP:AMBER, where that is above the ceiling for queries."""
    enrichment: str = "skipped"
    verdict: str | None = None
    malware_family: str | None = None
    settled_at: datetime | None = None


def distinct(values: Iterable[Value]) -> list[Value]:
    found = list({(value.kind, value.value): value for value in values}.values())
    if len(found) > MAX_VALUES:
        raise UsageError(f"That is {len(found):,} values, and one command takes {MAX_VALUES:,}. Nothing was sent.")
    return found


def requested(
    warehouse: Warehouse, settings: Settings, values: Sequence[Value], *, disclose: bool = False
) -> list[Request]:
    """Each value's question, and what is known of it now. A marked value has a question only with `disclose`."""
    columns = [[getattr(value, name) for value in values] for name in ("kind", "value", "host", "key")]
    views = ["_endpoint", "_question", "_is_private", "_enrichment_state", "_held_back"]
    with open_views(warehouse, settings, views) as connection:
        rows = connection.execute(read_sql(__file__, "requested"), columns).fetchall()
    return [
        Request(value, Question(endpoint, ENDPOINTS[endpoint].api(settings), text, "request"), marking, *state)
        if sendable and (disclose or not marking)
        else Request(value, None, marking)
        for value, (endpoint, text, sendable, marking, *state) in zip(values, rows, strict=True)
    ]


def keep(warehouse: Warehouse, settings: Settings, requests: Sequence[Request]) -> list[str]:
    """Put them at the head of the backlog, behind any that were kept before. Returns any damage found."""
    waiting = set(_waiting(warehouse, settings))
    rows = [
        _entry(question.endpoint, question.value, kept=True)
        | {"settled_at": request.settled_at, "place": place, "key": request.value.key, "host": request.value.host}
        for place, request in enumerate(requests)
        if (question := request.question) and (question.endpoint, question.value) not in waiting
    ]
    return logs.append(warehouse, REQUESTS, rows, "keep") if rows else []


def drop_kept(warehouse: Warehouse, settings: Settings) -> tuple[int, list[str]]:
    """Returns how many were waiting, and any damage found."""
    rows = [_entry(endpoint, value, kept=False) for endpoint, value in _waiting(warehouse, settings)]
    return len(rows), logs.append(warehouse, REQUESTS, rows, "drop")


def _waiting(warehouse: Warehouse, settings: Settings) -> list[tuple[str, str]]:
    with open_views(warehouse, settings, ["_kept_requests"]) as connection:
        return connection.execute("SELECT endpoint, value FROM _kept_requests").fetchall()


def _entry(endpoint: str, value: str, *, kept: bool) -> dict[str, object]:
    return {"recorded_at": calendar.now(), "endpoint": endpoint, "value": value, "kept": kept}
