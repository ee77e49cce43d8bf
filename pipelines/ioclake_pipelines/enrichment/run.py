"""One `enrich`: a person's questions, or the backlog's indicators and then its pivots."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from ioclake.observables.kinds import Value, defang
from ioclake.quota.ledger import Outcome
from ioclake.quota.spending import Spending, spending
from ioclake.settings import Settings, variable
from ioclake.sources.endpoints import ENDPOINTS, Endpoint
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.enrichment import planning
from ioclake_pipelines.enrichment.reports import publish_reports
from ioclake_pipelines.enrichment.sending import Sender
from ioclake_pipelines.service.queries import QueryClient

# A few "no data" replies and nothing else are ordinary.
_SUSPICIOUS_NO_DATA = 10
_CLOSED = {
    Outcome.QUOTA_SPENT: "The service's quota for {} queries is spent. They resume tomorrow.",
    Outcome.NO_ACCESS: "The key has no access to {} queries. They are off until tomorrow.",
}


class Enriched(NamedTuple):
    outcomes: Counter[tuple[Endpoint, Outcome]]
    spending: list[Spending]
    notes: list[str]
    failures: list[str]


def enrich(
    warehouse: Warehouse, settings: Settings, values: Sequence[Value] = (), on_call: Callable[[], None] = lambda: None
) -> Enriched:
    notes, damage = [], []
    with closing(QueryClient(settings)) as client:
        if values:
            sender = Sender(warehouse, settings, client, on_call)
            notes = _ask_about(warehouse, settings, sender, values)
        else:
            # A second process waits, then plans afresh. A person's questions slip in between rounds.
            with warehouse.store.lock("backlog"):
                sender = Sender(warehouse, settings, client, on_call)
                for part in (planning.INDICATORS, planning.PIVOTS):
                    damage += publish_reports(warehouse, settings)
                    sender.work(planning.due(warehouse, settings, sender.account, part))
                notes = _try_repeated_failures(warehouse, settings, sender)
    damage += publish_reports(warehouse, settings)
    budgets = spending(warehouse, settings)
    notes += [_CLOSED[outcome].format(endpoint) for endpoint, outcome in sender.account.closed.items()]
    only_no_data = all(outcome == Outcome.NO_DATA for _, outcome in sender.outcomes)
    if only_no_data and sender.outcomes.total() >= _SUSPICIOUS_NO_DATA:
        notes.append('Warning: every reply was "no data", as with a wrong IOCLAKE_BASE_URL. Run `ioclake doctor`.')
    notes += [_summary(budget, sender.outcomes) for budget in budgets]
    return Enriched(sender.outcomes, budgets, notes, _failures(sender, requested=bool(values)) + damage)


def _ask_about(warehouse: Warehouse, settings: Settings, sender: Sender, values: Sequence[Value]) -> list[str]:
    questions = planning.requested(warehouse, settings, values)
    sendable = [question for question in questions.values() if question]
    sender.work(sorted(sendable, key=lambda question: -len(question.value) if question.endpoint == "file" else 0))
    notes = [
        f"{defang(value.kind, value.value)} was not sent: the service takes no SHA-512, and private addresses, "
        "local names and URLs with no host stay here."
        for value, question in questions.items()
        if question is None
    ]
    for endpoint, wanted in Counter(question.endpoint for question in set(sendable)).items():
        sent = sum(count for (other, _), count in sender.outcomes.items() if other == endpoint)
        budget = sender.account.budget(endpoint)
        if sent < wanted and sender.account.spent[endpoint] >= budget:
            setting, state = variable(ENDPOINTS[endpoint].budget_setting), "spent" if budget else "0"
            notes.append(f"Today's {endpoint} budget ({setting}) is {state}, so {wanted - sent} could not be asked.")
    if any(outcome == Outcome.IN_PROGRESS for _, outcome in sender.outcomes):
        notes.append("The service is still working on an answer. Repeat the command later.")
    return notes


def _try_repeated_failures(warehouse: Warehouse, settings: Settings, sender: Sender) -> list[str]:
    """One attempt each, with the budget that is left. That they fail again is no news, so it is only a note."""
    due = planning.due(warehouse, settings, sender.account, planning.REPEATED_FAILURES)
    questions = [question for question in due if question not in sender.failed]
    sender.work(questions, attempts=1)
    count = sum(sender.failed.pop(question, None) is not None for question in questions)
    return [f"{count:,} that failed in earlier runs failed again."] if count else []


def _summary(budget: Spending, outcomes: Counter[tuple[Endpoint, Outcome]]) -> str:
    own = {outcome: count for (endpoint, outcome), count in outcomes.most_common() if endpoint == budget.endpoint}
    detail = ", ".join(f"{count:,} {outcome.replace('_', ' ')}" for outcome, count in own.items())
    return (
        f"{budget.endpoint}: spent {sum(own.values()):,}{f' ({detail})' if detail else ''}; "
        f"{budget.spent:,} of {budget.budget:,} used today; backlog {budget.backlog:,}."
    )


def _failures(sender: Sender, *, requested: bool) -> list[str]:
    failures = [str(sender.halt)] if sender.halt else []
    failures += [
        f"The {endpoint} endpoint kept failing ({cause}), so it was left alone to save quota."
        for endpoint, cause in sender.given_up.items()
    ]
    causes = Counter((question.endpoint, cause) for question, cause in sender.failed.items())
    then = "Repeat the command to ask again." if requested else "A later run asks again."
    failures += [
        f"{counted(count, f'{endpoint} query', f'{endpoint} queries')} failed ({cause}). {then}"
        for (endpoint, cause), count in causes.most_common(5)
    ]
    return failures
