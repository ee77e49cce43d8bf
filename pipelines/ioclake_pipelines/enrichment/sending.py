"""Spending quota: reserve a round, send it, store its replies."""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Self

from msgspec.structs import replace

from ioclake import calendar
from ioclake.quota.clock import count_on
from ioclake.quota.ledger import Outcome, Question
from ioclake.quota.spending import account_today
from ioclake.settings import Settings
from ioclake.sources.endpoints import ENDPOINTS, Endpoint
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.enrichment.answers import read_answer
from ioclake_pipelines.enrichment.endpoint_state import MAX_NEGATIVES, EndpointState
from ioclake_pipelines.enrichment.pacing import Pacer
from ioclake_pipelines.enrichment.planning import known_value
from ioclake_pipelines.enrichment.rounds import Rounds
from ioclake_pipelines.service import protocol
from ioclake_pipelines.service.clock import is_wrong, judge_clock, recheck_clock
from ioclake_pipelines.service.queries import QueryClient, Reply
from ioclake_pipelines.service.transport import ATTEMPTS, CONNECTIONS, ServiceUnusable, Unreachable

ROUND = 50
"""The most reservations, and answers, that a kill can forfeit."""
ROUND_BYTES = 32 << 20
"""A round sends no more once its answers are this large."""

_CLOSING = (Outcome.QUOTA_SPENT, Outcome.NO_ACCESS)
_Flying = dict[Future[Reply], Question]


class Sender:
    """Use it in a `with` block, whose end stores the replies that were still in doubt."""

    def __init__(
        self,
        warehouse: Warehouse,
        settings: Settings,
        client: QueryClient,
        on_reply: Callable[[Reply], None] = lambda reply: None,
    ) -> None:
        self.account = account_today(warehouse, settings)
        self.outcomes: Counter[tuple[Endpoint, Outcome]] = Counter()
        self.last_outcome: dict[Question, Outcome] = {}
        self.failed: dict[Question, str] = {}
        """Questions whose last reply brought nothing readable, with the cause."""
        self.given_up: dict[Endpoint, str] = {}
        """Why an endpoint was stopped for this run, as a sentence."""
        self.halt: ServiceUnusable | None = None

        self._warehouse, self._settings, self._client, self._on_reply = warehouse, settings, client, on_reply
        self._rounds = Rounds(warehouse, self.account)
        self._pool = ThreadPoolExecutor(CONNECTIONS)
        self._pacer = Pacer(settings.rate_per_minute)
        self._states: defaultdict[Endpoint, EndpointState] = defaultdict(EndpointState)
        self._attempts: Counter[Question] = Counter()
        self._closed: set[Endpoint] = set()
        self._to_check: set[Endpoint] = set()
        self._answered_hashes: set[str] = set()
        self._round_bytes = 0

    def __enter__(self) -> Self:
        try:
            recheck_clock(self._warehouse, self._client.transport)
        except ServiceUnusable as error:
            self.halt = error
        else:
            count_on(self._warehouse, self.account.day, self.account.misdated)
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()
        for endpoint, state in self._states.items():
            if state.suspect:  # the run ended before they could be checked
                self._disbelieve(endpoint)
        self._rounds.release()

    def work(self, questions: Iterable[Question], attempts: int = ATTEMPTS) -> None:
        """Ask as many as the budgets allow, in order. It ends at midnight, when those are no longer the budgets."""
        queue = deque(dict.fromkeys(questions))
        retries: dict[Question, float] = {}
        while (queue or retries) and not self._stopped():
            if not queue:
                time.sleep(max(0, min(retries.values()) - time.monotonic()))
            for question in [question for question, due in retries.items() if due <= time.monotonic()]:
                del retries[question]
                queue.appendleft(question)
            with self._rounds.turn():
                chosen = self._choose(queue)
                replies = self._round(chosen)
            queue.extendleft(reversed([question for question in chosen if question not in replies]))
            for question, reply in replies.items():
                if reply.worth_retrying and self._attempts[question] < attempts and not self._needless(question):
                    retries[question] = time.monotonic() + self._pause(question, reply)
            while self._to_check:
                self._check(self._to_check.pop())

    def finish(self) -> None:
        """Check each endpoint whose last replies are suspect."""
        for endpoint in [endpoint for endpoint, state in self._states.items() if state.suspect]:
            self._check(endpoint)

    def uncovered(self, question: Question) -> bool:
        """Whether it is still open only because today's budget or quota ran out, or the day did."""
        if self.halt or question.endpoint in self.given_up or question.value in self._answered_hashes:
            return False
        if question not in self.last_outcome:
            return not self.account.lacks_access(question.endpoint)
        return self.last_outcome[question] == Outcome.QUOTA_SPENT

    def _stopped(self) -> bool:
        return self.halt is not None or calendar.today() != self.account.day

    def _available(self, question: Question) -> int:
        return self.account.available(question.endpoint, requested=question.reason == "request")

    def _choose(self, queue: deque[Question]) -> list[Question]:
        chosen: list[Question] = []
        taken: Counter[Endpoint] = Counter()
        surplus = []
        while queue and len(chosen) < ROUND:
            question = queue.popleft()
            if not self._available(question) or self._needless(question):
                continue
            if taken[question.endpoint] < self._available(question):
                chosen.append(question)
                taken[question.endpoint] += 1
            else:
                surplus.append(question)  # some of the chosen may not be sent after all
        queue.extendleft(reversed(surplus))
        return chosen

    def _needless(self, question: Question) -> bool:
        if question.endpoint in self._closed or question.value in self._answered_hashes:
            return True
        return question.reason != "request" and (question.endpoint, question.value) in self.account.finished

    def _round(self, questions: list[Question], *, checking: bool = False) -> dict[Question, Reply]:
        if not questions:
            return {}
        self._pacer.follow(self.account.last_call)
        reserved, self._round_bytes = self._rounds.reserve(questions), 0
        flying: _Flying = {}
        sent: _Flying = {}
        try:
            for question in questions:
                self._await_slot(flying, question, checking)
                if self._stopped() or self._round_bytes >= ROUND_BYTES:
                    break
                if checking or self._wanted(question, sent):
                    self._pacer.sent()
                    future = self._pool.submit(self._client.ask, question)
                    sent[future] = flying[future] = question
            wait(flying)
            self._collect(flying)
        finally:
            # Also on Ctrl-C: what was paid for is kept.
            replies = {sent[one]: one.result() for one in sent if not isinstance(one.exception(), Unreachable)}
            self._rounds.settle(reserved, list(replies.values()), self._in_doubt())
        return replies

    def _wanted(self, question: Question, sent: _Flying) -> bool:
        if self._needless(question):
            return False
        left = self._available(question) - sum(other.endpoint == question.endpoint for other in sent.values())
        if self._states[question.endpoint].needs_check(left):
            self._to_check.add(question.endpoint)
        return question.endpoint not in self._to_check

    def _await_slot(self, flying: _Flying, question: Question, checking: bool) -> None:
        while True:
            self._collect(flying)
            if self._stopped() or (self._needless(question) and not checking):
                return
            if len(flying) >= CONNECTIONS or self._must_wait(list(flying.values()), question):
                wait(flying, return_when=FIRST_COMPLETED)
            elif self._pacer.ready():
                return
            else:
                self._pacer.wait()

    def _must_wait(self, flying: list[Question], question: Question) -> bool:
        """Whether a reply that is on its way may show that `question` would be wasted."""
        if flying and not any(state.responsive for state in self._states.values()):
            return True
        state = self._states[question.endpoint]
        same = [other for other in flying if other.endpoint == question.endpoint]
        return bool(same) and (
            not state.responsive
            or len(state.negatives) + len(same) >= MAX_NEGATIVES
            or (bool(state.negatives) and not state.trusted)
            or (question.endpoint == "file" and any(len(other.value) != len(question.value) for other in same))
        )

    def _collect(self, flying: _Flying) -> None:
        for future in [future for future in flying if future.done()]:
            question = flying.pop(future)
            try:
                self._take(question, future.result())
            except Unreachable as error:
                self.halt = error

    def _take(self, question: Question, reply: Reply) -> None:
        call, endpoint, state = reply.call, question.endpoint, self._states[question.endpoint]
        self.outcomes[endpoint, call.outcome] += 1
        self.last_outcome[question] = call.outcome
        self._attempts[question] += 1
        self._round_bytes += reply.size
        self._on_reply(reply)
        state.take(reply)
        self.failed.pop(question, None)
        words = call.message or call.outcome
        if call.outcome == Outcome.FAILED and (remedy := protocol.request_remedy(words)):
            self._give_up(endpoint, f"does not take our request ({words}), so it was stopped. {remedy}")
        elif call.outcome in (Outcome.FAILED, Outcome.RATE_LIMITED, Outcome.UNREADABLE):
            self.failed[question] = words
            if state.failing:
                self._give_up(endpoint, f"kept failing ({words}), so it was left alone to save quota.")
            if call.outcome == Outcome.RATE_LIMITED or reply.retry_after:
                self._pacer.hold(self._pause(question, reply))
        elif call.outcome in _CLOSING:
            self._closed.add(endpoint)
        elif call.outcome == Outcome.BAD_KEY:
            remedy = protocol.key_remedy(words, "api_key")
            self.halt = ServiceUnusable(f"The service refused the key ({words}). {remedy}")
        elif call.outcome == Outcome.ANSWERED and endpoint == "file":
            report = read_answer(call.api, call.value, call.called_at, reply.whole().body or b"")
            self._answered_hashes.update(report.hashes.values())
        if is_wrong(reply.clock_offset):
            self.halt = judge_clock(self._warehouse, reply.clock_offset)

    def _pause(self, question: Question, reply: Reply) -> float:
        attempt = max(self._attempts[question], len(self._states[question.endpoint].limits))
        return self._client.transport.pause(attempt, reply.retry_after)

    def _check(self, endpoint: Endpoint) -> None:
        """Ask about a known value, to learn whether the endpoint now says "no" to everything."""
        state = self._states[endpoint]
        if not state.negatives or endpoint in self._closed or self._stopped():
            return
        last = state.negatives[-1].call
        known = state.last_answered or known_value(self._warehouse, self._settings, last.api)
        value = known or (ENDPOINTS[endpoint].probe if state.refuses_all else None)
        reply = self._ask_alone(Question(endpoint, last.api, value, last.reason)) if value else None
        if self._stopped():
            return
        fault = reply and state.fault(reply, answered_before=bool(known))
        if fault:
            self._disbelieve(endpoint)
            self._closed.add(endpoint)
            if reply and protocol.denies_report(reply.call.message or ""):
                # It was never about single values. Recorded so, it closes the endpoint for later runs today too.
                reply.call = self.account.closed[endpoint] = replace(reply.call, outcome=Outcome.NO_ACCESS)
                self.outcomes.update({(endpoint, Outcome.DISBELIEVED): -1, (endpoint, Outcome.NO_ACCESS): 1})
            elif reply and reply.call.outcome not in _CLOSING:
                self._give_up(endpoint, fault)
        else:
            state.believe()
        self._rounds.release(self._in_doubt())

    def _ask_alone(self, question: Question) -> Reply | None:
        reply = None
        for _ in range(ATTEMPTS):
            with self._rounds.turn():
                if self._stopped() or not self._available(question):
                    break
                reply = self._round([question], checking=True).get(question)
            if not (reply and reply.worth_retrying) or question.endpoint in self._closed:
                break
            time.sleep(self._pause(question, reply))
        self.failed.pop(question, None)
        return reply

    def _in_doubt(self) -> list[Reply]:
        return [reply for state in self._states.values() for reply in state.negatives]

    def _disbelieve(self, endpoint: Endpoint) -> None:
        state = self._states[endpoint]
        self.outcomes -= Counter((endpoint, reply.call.outcome) for reply in state.negatives)
        self.outcomes += Counter((endpoint, reply.call.outcome) for reply in state.disbelieve())

    def _give_up(self, endpoint: Endpoint, why: str) -> None:
        self._closed.add(endpoint)
        self.given_up[endpoint] = f"The {endpoint} endpoint {why}"
