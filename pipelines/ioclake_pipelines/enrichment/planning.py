"""What to ask, and in which order."""

from collections.abc import Iterable

from ioclake.catalog.views import open_views, working_views
from ioclake.observables.kinds import Value
from ioclake.quota.ledger import Question
from ioclake.quota.spending import Account
from ioclake.settings import Settings
from ioclake.sources.endpoints import ENDPOINTS
from ioclake.storage.engine import read_sql
from ioclake.storage.warehouse import Warehouse

# The parts of the backlog, in the order in which they are asked: a view, and which of its rows.
INDICATORS = "_due_indicators", "failures < 3"
PIVOTS = "_due_pivots", "failures < 3"
REPEATED_FAILURES = "backlog", "failures >= 3"

# Up to two in three hashes drop out on the way, when an answer shows that they name a file just asked about.
_SPARE = 3


def due(warehouse: Warehouse, settings: Settings, account: Account, part: tuple[str, str]) -> list[Question]:
    """The head of a part of the backlog: enough to use what is left of today's budgets."""
    limits = {endpoint: account.available(endpoint) for endpoint in ENDPOINTS}
    if not any(limits.values()):
        return []
    view, condition = part
    with working_views(warehouse, settings, [view]) as connection:
        connection.execute(f"CREATE TEMPORARY TABLE due AS FROM {view} WHERE {condition}")
        rows = [
            row
            for endpoint, limit in limits.items()
            if limit
            for row in connection.execute(
                read_sql(__file__, "next_questions"), [endpoint, limit * _SPARE + account.spent[endpoint]]
            ).fetchall()
        ]
    return [
        Question(endpoint, ENDPOINTS[endpoint].api(settings), value, reason)
        for reason, *_, endpoint, value in sorted(rows)
    ]


def requested(warehouse: Warehouse, settings: Settings, values: Iterable[Value]) -> dict[Value, Question | None]:
    """The question for each of a person's values, or None for one that is never sent."""
    questions: dict[Value, Question | None] = {}
    with open_views(warehouse, settings, ["_endpoint", "_question", "_is_private"]) as connection:
        for value in values:
            ((endpoint, text, private),) = connection.execute(
                "SELECT _endpoint($1), _question($1, $2, $3), coalesce(_is_private($3::VARCHAR), $1 = 'url')",
                [value.kind, value.value, value.host],
            ).fetchall()
            sendable = not private and value.kind != "sha512"
            questions[value] = (
                Question(endpoint, ENDPOINTS[endpoint].api(settings), text, "request") if sendable else None
            )
    return questions
