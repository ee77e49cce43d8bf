"""What an `enrich` would spend. It needs no key, and writes nothing."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ioclake.observables.kinds import Value
from ioclake.quota.ledger import Question
from ioclake.quota.spending import Account, account_today
from ioclake.settings import Settings
from ioclake.sources.endpoints import ENDPOINTS, Endpoint
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.enrichment import planning
from ioclake_pipelines.enrichment.requested import requested

_WAITING = "SELECT priority, priority_reason, endpoint, count(*) FROM due GROUP BY ALL ORDER BY ALL"


class Cost(NamedTuple):
    endpoint: Endpoint
    budget: int
    spent_today: int
    would_spend: int
    backlog: int
    days_needed: int | None


class Share(NamedTuple):
    priority: int
    priority_reason: str
    endpoint: Endpoint
    waiting: int
    would_spend: int


def dry_run(
    warehouse: Warehouse, settings: Settings, values: Sequence[Value] = (), *, disclose: bool = False
) -> tuple[list[Cost], list[Share]]:
    account = account_today(warehouse, settings)
    with planning.backlog_table(warehouse, settings, list(ENDPOINTS)) as connection:
        waiting = {(priority, why, name): count for priority, why, name, count in connection.sql(_WAITING).fetchall()}
        planned = [] if values else planning.head(connection, settings, account)
    budgets = [account.spending(name, sum(n for key, n in waiting.items() if key[2] == name)) for name in ENDPOINTS]
    keys = {one.question: (one.priority, one.priority_reason, one.question.endpoint) for one in planned}
    if values:
        questions = [one.question for one in requested(warehouse, settings, values, disclose=disclose) if one.question]
        keys = {question: (1, "request", question.endpoint) for question in questions}
        waiting = dict(sorted(Counter(keys.values()).items()))
    would = Counter(key for question, key in keys.items() if _take(account, question))
    shares = [Share(*key, count, would[key]) for key, count in waiting.items()]
    return [
        Cost(one.endpoint, one.budget, one.spent, account.spent[one.endpoint] - one.spent, one.backlog, one.days_needed)
        for one in budgets
    ], shares


def _take(account: Account, question: Question) -> bool:
    if fits := account.available(question.endpoint, requested=question.reason == "request") > 0:
        account.charge(question)
    return fits
