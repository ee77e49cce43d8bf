"""What to ask, and in which order."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import NamedTuple

from ioclake.catalog.views import open_views, working_views
from ioclake.observables.canonical import canonical_url
from ioclake.quota.ledger import Question
from ioclake.quota.spending import Account
from ioclake.settings import Settings
from ioclake.sources.endpoints import ENDPOINTS, Endpoint
from ioclake.storage.engine import Connection, read_sql
from ioclake.storage.warehouse import Warehouse

LOWEST = 4
"""The priority of what nobody asked for, saw or watches."""
RECENT_INDICATORS = 10_000
"""A run plans from about this many of the newest, and turns to the older ones only if budget is left."""

# Up to two in three hashes drop out on the way, when an answer shows that they name a file just asked about.
_SPARE = 3


class Stage(NamedTuple):
    """Questions that go together. A stage is finished, retries and all, before the next one spends anything."""

    priority: int
    failing: bool
    pivots: bool


class Planned(NamedTuple):
    stage: Stage
    question: Question
    priority: int
    priority_reason: str


def recent_days(warehouse: Warehouse, settings: Settings, account: Account) -> date | None:
    """Since when the indicators should be enough for today's budgets. None for a warehouse that is small anyway."""
    wanted = max(RECENT_INDICATORS, 20 * sum(map(account.available, ENDPOINTS)))
    with open_views(warehouse, settings, ["_indicator_summary"]) as connection:
        rows = connection.execute(read_sql(__file__, "recent_days"), [wanted]).fetchall()
    return rows[0][0] if rows else None


def plan(
    warehouse: Warehouse, settings: Settings, account: Account, endpoints: Iterable[Endpoint], since: date | None = None
) -> list[Planned]:
    """The head of these endpoints' backlog, in order: enough to use what is left of today's budgets.

    With `since`, it is quick, but ends where an older indicator with no priority might come next.
    """
    endpoints = [endpoint for endpoint in endpoints if account.available(endpoint, requested=True)]
    if not endpoints:
        return []
    with backlog_table(warehouse, settings, endpoints, since) as connection:
        return head(connection, settings, account)


@contextmanager
def backlog_table(
    warehouse: Warehouse, settings: Settings, endpoints: Sequence[Endpoint], since: date | None = None
) -> Iterator[Connection]:
    """A connection with the table `due`, so that the backlog is worked out once."""
    with working_views(warehouse, settings, ["_backlog"]) as connection:
        connection.execute("SET VARIABLE since = $1::DATE", [since])
        connection.execute("SET VARIABLE endpoints = $1::VARCHAR[]", [endpoints])
        if since:
            connection.execute(read_sql(__file__, "narrow_candidates"))
        connection.execute(read_sql(__file__, "due_questions"), [endpoints]).fetchall()
        yield connection


def head(connection: Connection, settings: Settings, account: Account) -> list[Planned]:
    hosts = [canonical_url(value)[0] for endpoint, value in account.finished if endpoint == "url"]
    rows = [
        row
        for endpoint in ENDPOINTS
        if (limit := account.available(endpoint, requested=True))
        for row in connection.execute(
            read_sql(__file__, "next_questions"), [endpoint, limit * _SPARE + account.spent[endpoint], hosts]
        ).fetchall()
    ]
    return [
        Planned(Stage(*row[:3]), Question(endpoint, ENDPOINTS[endpoint].api(settings), value, reason), priority, why)
        for *row, endpoint, value, reason, priority, why in sorted(rows)
    ]


def known_value(warehouse: Warehouse, settings: Settings, api: str) -> str | None:
    """A value that this API answered before, and that may be sent again."""
    with working_views(warehouse, settings, ["api_calls", "_indicator_summary", "_may_ask"]) as connection:
        rows = connection.execute(read_sql(__file__, "known_value"), [api]).fetchall()
    return rows[0][0] if rows else None
