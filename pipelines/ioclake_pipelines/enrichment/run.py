"""One `enrich`: a person's questions, or the backlog in its order."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import groupby
from typing import NamedTuple

from ioclake.curation.watches import broken_watches
from ioclake.observables.kinds import Value, defang
from ioclake.quota.ledger import Call, Outcome
from ioclake.quota.spending import Backlog, Spending, spending
from ioclake.settings import Settings, variable
from ioclake.sources.endpoints import ENDPOINTS, Endpoint
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.enrichment.planning import LOWEST, Planned, plan, recent_days
from ioclake_pipelines.enrichment.reports import publish_reports
from ioclake_pipelines.enrichment.requested import Request, keep, requested
from ioclake_pipelines.enrichment.sending import Sender
from ioclake_pipelines.service import protocol
from ioclake_pipelines.service.queries import QueryClient

# A few "no data" replies and nothing else are ordinary.
_SUSPICIOUS_NO_DATA = 10
_PIVOT_ENDPOINTS = ("domain", "ip")


class Enriched(NamedTuple):
    outcomes: Counter[tuple[Endpoint, Outcome]]
    spending: list[Spending]
    notes: list[str]
    failures: list[str]


def enrich(
    warehouse: Warehouse,
    settings: Settings,
    values: Sequence[Value] = (),
    on_call: Callable[[], None] = lambda: None,
    *,
    disclose: bool = False,
) -> Enriched:
    """A failure of the service is returned, not raised, so that the spending is always known."""
    backlog = Backlog(warehouse, settings)
    with closing(QueryClient(settings)) as client:
        if values:
            with Sender(warehouse, settings, client, lambda _: on_call()) as sender:
                notes, damage = _ask_about(warehouse, settings, sender, values, disclose)
        else:
            # A second process waits, then plans afresh. A person's questions slip in between rounds.
            with warehouse.store.lock("backlog"), Sender(warehouse, settings, client, lambda _: on_call()) as sender:
                notes, damage = _work_backlog(warehouse, settings, sender, backlog)
    damage += publish_reports(warehouse, settings)
    budgets = spending(warehouse, settings, backlog)
    notes += warnings_of(sender) + [_summary(budget, sender.outcomes) for budget in budgets]
    return Enriched(sender.outcomes, budgets, notes, failures_of(sender, requested=bool(values)) + damage)


def _work_backlog(
    warehouse: Warehouse, settings: Settings, sender: Sender, backlog: Backlog
) -> tuple[list[str], list[str]]:
    damage = publish_reports(warehouse, settings)
    account = sender.account
    since = recent_days(warehouse, settings, account)
    planned = [] if sender.halt else plan(warehouse, settings, account, ENDPOINTS, since)
    # Files' answers show pivots, which may matter more than the rest of the hosts.
    last = [one for one in planned if one.stage.priority == LOWEST and one.question.endpoint in _PIVOT_ENDPOINTS]
    later = set(last)
    failed_again = _send(sender, [one for one in planned if one not in later])
    if sender.outcomes["file", Outcome.ANSWERED] and not sender.halt:
        damage += publish_reports(warehouse, settings)
        last = plan(warehouse, settings, account, _PIVOT_ENDPOINTS, since)
    failed_again += _send(sender, last)
    sender.finish()
    unspent = [name for name in ENDPOINTS if account.available(name) and name not in sender.given_up]
    if since and unspent and not sender.halt:
        # The run ends with this count anyway, and it mostly shows that nothing older waits.
        damage += publish_reports(warehouse, settings)
        waiting = [name for name in unspent if backlog.sizes()[name]]
        failed_again += _send(sender, plan(warehouse, settings, account, waiting))
        sender.finish()
    notes = [f"{failed_again:,} that failed in earlier runs failed again."] if failed_again else []
    return notes + [f"Warning: {problem}" for problem in broken_watches(warehouse, settings)], damage


def _send(sender: Sender, planned: Sequence[Planned]) -> int:
    """Returns how many of those that keep failing did so again. They get one attempt, and are no news."""
    failed_again = 0
    for stage, group in groupby(planned, lambda one: one.stage):
        questions = [one.question for one in group if one.question not in sender.last_outcome]
        if stage.failing:
            sender.work(questions, attempts=1)
            failed_again += sum(sender.failed.pop(question, None) is not None for question in questions)
        else:
            sender.work(questions)
    return failed_again


def _ask_about(
    warehouse: Warehouse, settings: Settings, sender: Sender, values: Sequence[Value], disclose: bool
) -> tuple[list[str], list[str]]:
    requests = requested(warehouse, settings, values, disclose=disclose)
    sendable = [request.question for request in requests if request.question]
    sender.work(sorted(sendable, key=lambda question: -len(question.value) if question.endpoint == "file" else 0))
    sender.finish()
    notes = [
        f"{defang(request.value.kind, request.value.value)} was not sent: the service takes no SHA-512, and private "
        "addresses, local names and URLs with no host stay here."
        for request in requests
        if request.question is None and not request.marking
    ]
    # These notes reach Dagster's log, so they name no marked value.
    if marked := sum(bool(one.marking and (not one.question or sender.uncovered(one.question))) for one in requests):
        notes.append(f"{counted(marked, 'marked value was', 'marked values were')} not sent, and not kept for later.")
    requests = [request for request in requests if not request.marking]
    damage = []
    if uncovered := [request.value for request in requests if request.question and sender.uncovered(request.question)]:
        damage = publish_reports(warehouse, settings)
        waiting = requested(warehouse, settings, uncovered)
        damage += keep(warehouse, settings, waiting)
        notes += _kept_notes(sender, waiting)
    if any(outcome == Outcome.IN_PROGRESS for _, outcome in sender.outcomes):
        notes.append("The service is still working on an answer. Repeat the command later.")
    return notes, damage


def _kept_notes(sender: Sender, kept: Sequence[Request]) -> list[str]:
    notes = []
    questions = {one.question for one in kept if one.question}
    for endpoint, count in Counter(question.endpoint for question in questions).items():
        budget, setting = sender.account.budget(endpoint), variable(ENDPOINTS[endpoint].budget_setting)
        why = f"Today's {endpoint} budget ({setting}) is {'spent' if budget else '0'}"
        if sender.account.spent[endpoint] < budget:
            why = f"No more {endpoint} queries could go out today"
        notes.append(f"{why}, so {count:,} could not be asked. Each is kept, and goes first when there is budget.")
    return notes


def why_closed(call: Call) -> str:
    """For a reply that closed its endpoint for the day."""
    words = call.message or ""
    if call.outcome == Outcome.QUOTA_SPENT:
        return protocol.spent_quota(words, f"{call.endpoint} queries")
    what, remedy = f"{call.endpoint} queries", "Ask the vendor for access"
    if parameter := protocol.named_parameter(words):
        what = f"`{parameter}` in {what}"
    if setting := protocol.setting_of(words):
        remedy = f"Change {setting}"
    elif call.endpoint == "ip" and call.api != "ip_community":
        remedy = "Try IOCLAKE_IP_ENDPOINT=community, which the free plan has"
    return (
        f"The key has no access to {what} ({words}), so they are off for today. {remedy}, or turn them off for good "
        f"with {variable(ENDPOINTS[call.endpoint].budget_setting)}=0."
    )


def warnings_of(sender: Sender) -> list[str]:
    notes = [why_closed(call) for call in sender.account.closed.values()]
    if later := [day for day in sender.account.misdated.values() if day > sender.account.day]:
        notes.append(f"Requests are recorded for {max(later)}, so the clock is or was wrong. They count against today.")
    # Where an endpoint has never answered, nothing can show whether it is to be believed.
    mute = {
        endpoint: count
        for (endpoint, outcome), count in sender.outcomes.items()
        if outcome == Outcome.NO_DATA and not sender.outcomes[endpoint, Outcome.ANSWERED]
    }
    nothing_else = sum(mute.values()) == sender.outcomes.total() >= _SUSPICIOUS_NO_DATA
    if names := [endpoint for endpoint, count in mute.items() if nothing_else or count >= _SUSPICIOUS_NO_DATA]:
        notes.append(
            f'Warning: every reply to a {" or ".join(names)} query was "no data", as with a wrong IOCLAKE_BASE_URL. '
            "Run `ioclake doctor`."
        )
    return notes


def _summary(budget: Spending, outcomes: Counter[tuple[Endpoint, Outcome]]) -> str:
    own = {outcome: count for (endpoint, outcome), count in outcomes.most_common() if endpoint == budget.endpoint}
    detail = ", ".join(f"{count:,} {outcome.replace('_', ' ')}" for outcome, count in own.items())
    return (
        f"{budget.endpoint}: spent {sum(own.values()):,}{f' ({detail})' if detail else ''}; "
        f"{budget.spent:,} of {budget.budget:,} used today; backlog {budget.backlog:,}."
    )


def failures_of(sender: Sender, *, requested: bool) -> list[str]:
    failures = [str(sender.halt)] if sender.halt else []
    failures += sender.given_up.values()
    causes = Counter((question.endpoint, cause) for question, cause in sender.failed.items())
    then = "Repeat the command to ask again." if requested else "A later run asks again."
    failures += [
        f"{counted(count, f'{endpoint} query', f'{endpoint} queries')} failed ({cause}). {then}"
        for (endpoint, cause), count in causes.most_common(5)
    ]
    return failures
