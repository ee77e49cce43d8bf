"""What to ask, and in which order."""

from collections.abc import Iterable
from typing import Literal

from ioclake.catalog import open_views, working_views
from ioclake.ledger import ENDPOINTS, Question
from ioclake.settings import Settings
from ioclake.spending import Account
from ioclake.tables.declaration import sql_text
from ioclake.values import Value
from ioclake.warehouse import Warehouse
from ioclake_pipelines.service.protocol import api_for

Reason = Literal["indicator", "pivot"]

# Up to two in three hashes drop out on the way, when an answer shows that they name a file just asked about.
_SPARE = 3


def due(warehouse: Warehouse, settings: Settings, account: Account, reason: Reason) -> list[Question]:
    """The head of the backlog: enough to use what is left of today's budgets."""
    limits = {endpoint: account.available(endpoint) for endpoint in ENDPOINTS}
    if not any(limits.values()):
        return []
    view = f"_due_{reason}s"
    with working_views(warehouse, settings, [view]) as connection:
        connection.execute(f"CREATE TEMPORARY TABLE due AS FROM {view}")
        rows = [
            row
            for endpoint, limit in limits.items()
            if limit
            for row in connection.execute(
                sql_text("next_questions"), [endpoint, limit * _SPARE + account.spent[endpoint]]
            ).fetchall()
        ]
    return [Question(endpoint, api_for(settings, endpoint), value, reason) for *_, endpoint, value in sorted(rows)]


def requested(warehouse: Warehouse, settings: Settings, values: Iterable[Value]) -> dict[Value, Question | None]:
    """The question for each of a person's values, or None for one that is never sent."""
    questions: dict[Value, Question | None] = {}
    with open_views(warehouse, settings, ["_endpoint", "_is_private"]) as connection:
        for value in values:
            ((endpoint, text, private),) = connection.execute(
                "SELECT _endpoint($1), _question($1, $2, $3), coalesce(_is_private($3::VARCHAR), $1 = 'url')",
                [value.kind, value.value, value.host],
            ).fetchall()
            sendable = not private and value.kind != "sha512"
            questions[value] = Question(endpoint, api_for(settings, endpoint), text, "request") if sendable else None
    return questions
