"""Spending quota: reserve a round, send it, store its replies."""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from datetime import datetime

from ioclake import calendar
from ioclake.quota import ledger
from ioclake.quota.ledger import Call, Outcome, Question
from ioclake.quota.spending import Account
from ioclake.settings import Settings
from ioclake.sources.endpoints import Endpoint
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.enrichment.answers import read_answer
from ioclake_pipelines.enrichment.pacing import Pacer
from ioclake_pipelines.service.queries import QueryClient, Reply
from ioclake_pipelines.service.transport import ATTEMPTS, CONNECTIONS, ServiceUnusable, Unreachable

ROUND = 50
"""The most reservations, and answers, that a kill can forfeit."""

# After bad replies for this many values in a row, the fault is the endpoint's and not the values'.
_BAD_IN_A_ROW = 20
# By then the doubling pauses have outlasted any limit that is set per minute.
_LIMITS_IN_A_ROW = 8
_RETRIED = (Outcome.FAILED, Outcome.RATE_LIMITED)
_BAD = (Outcome.FAILED, Outcome.REFUSED, Outcome.UNREADABLE)


class Sender:
    def __init__(
        self, warehouse: Warehouse, settings: Settings, client: QueryClient, on_call: Callable[[], None] = lambda: None
    ) -> None:
        self.account = Account(warehouse, settings, calendar.today())
        self.account.refresh()
        self.outcomes: Counter[tuple[Endpoint, Outcome]] = Counter()
        self.failed: dict[Question, str] = {}
        """Questions whose last reply brought nothing readable, with the cause."""
        self.given_up: dict[Endpoint, str] = {}
        self.halt: ServiceUnusable | None = None

        self._warehouse, self._client, self._on_call = warehouse, client, on_call
        self._most_attempts = ATTEMPTS
        self._pacer = Pacer(settings.rate_per_minute)
        self._queue: deque[Question] = deque()
        self._retries: dict[Question, float] = {}
        self._attempts: Counter[Question] = Counter()
        self._bad_in_a_row: defaultdict[Endpoint, set[str]] = defaultdict(set)
        self._limits_in_a_row: defaultdict[Endpoint, list[datetime]] = defaultdict(list)
        self._proven: set[Endpoint] = set()
        self._closed: set[Endpoint] = set()
        self._answered_hashes: set[str] = set()

    def work(self, questions: Iterable[Question], attempts: int = ATTEMPTS) -> None:
        """Ask as many as the budgets allow, in order. It ends at midnight, when those are no longer the budgets."""
        self._queue, self._retries, self._most_attempts = deque(dict.fromkeys(questions)), {}, attempts
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            while (self._queue or self._retries) and not self._stopped():
                if not self._queue:
                    time.sleep(max(0, min(self._retries.values()) - time.monotonic()))
                with self._turn():
                    self.account.refresh()
                    if chosen := self._choose():
                        self._round(pool, chosen)

    def _stopped(self) -> bool:
        return self.halt is not None or calendar.today() != self.account.day

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """One process sends at a time. Waiting in a second lock keeps a busy one from taking every turn."""
        store = self._warehouse.store
        with ExitStack() as turn:
            with store.lock("spend-queue"):
                turn.enter_context(store.lock("spend"))
            yield

    def _choose(self) -> list[Question]:
        ripe = [question for question, due in self._retries.items() if due <= time.monotonic()]
        for question in ripe:
            del self._retries[question]
            self._queue.appendleft(question)
        chosen: list[Question] = []
        taken: Counter[Endpoint] = Counter()
        surplus = []
        while self._queue and len(chosen) < ROUND:
            question = self._queue.popleft()
            available = self.account.available(question.endpoint, requested=question.reason == "request")
            if not available or self._needless(question):
                continue
            if taken[question.endpoint] < available:
                chosen.append(question)
                taken[question.endpoint] += 1
            else:
                surplus.append(question)  # some of the chosen may not be sent after all
        self._queue.extendleft(reversed(surplus))
        return chosen

    def _needless(self, question: Question) -> bool:
        if question.endpoint in self._closed or question.value in self._answered_hashes:
            return True
        return question.reason != "request" and (question.endpoint, question.value) in self.account.finished

    def _round(self, pool: ThreadPoolExecutor, questions: list[Question]) -> None:
        self._pacer.follow(self.account.last_call)
        reserved = ledger.reserve(self._warehouse, self.account.day, questions)
        flying: dict[Future[Reply], Question] = {}
        sent: list[Future[Reply]] = []
        try:
            for question in questions:
                self._await_slot(flying, question)
                if self._stopped():
                    break
                if not self._needless(question):
                    self._pacer.sent()
                    sent.append(pool.submit(self._client.ask, question))
                    flying[sent[-1]] = question
            wait(flying)
            self._collect(flying)
        finally:
            # Also on Ctrl-C: what was paid for is kept.
            calls = [future.result().call for future in sent if not isinstance(future.exception(), Unreachable)]
            self.account.add(ledger.settle(self._warehouse, reserved, calls), calls)

    def _await_slot(self, flying: dict[Future[Reply], Question], question: Question) -> None:
        while True:
            self._collect(flying)
            if self._stopped() or self._needless(question):
                return
            if len(flying) >= CONNECTIONS or any(self._must_see(other, question) for other in flying.values()):
                wait(flying, return_when=FIRST_COMPLETED)
            elif self._pacer.ready():
                return
            else:
                self._pacer.wait()

    def _must_see(self, earlier: Question, question: Question) -> bool:
        """Whether the reply to `earlier` may show that `question` would be wasted."""
        if earlier.endpoint not in self._proven:
            return not self._proven or earlier.endpoint == question.endpoint
        return earlier.endpoint == question.endpoint == "file" and len(earlier.value) != len(question.value)

    def _collect(self, flying: dict[Future[Reply], Question]) -> None:
        for future in [future for future in flying if future.done()]:
            question = flying.pop(future)
            try:
                self._take(question, future.result())
            except Unreachable as error:
                self.halt = error

    def _take(self, question: Question, reply: Reply) -> None:
        call, endpoint = reply.call, question.endpoint
        self.outcomes[endpoint, call.outcome] += 1
        self._proven.add(endpoint)
        self._attempts[question] += 1
        self._on_call()
        self._judge(question, call)
        if call.outcome in _RETRIED:
            attempt = max(self._attempts[question], len(self._limits_in_a_row[endpoint]))
            pause = self._client.transport.pause(attempt, reply.retry_after)
            if call.outcome == Outcome.RATE_LIMITED or reply.retry_after:
                self._pacer.hold(pause)
            if self._attempts[question] < self._most_attempts:
                self._retries[question] = time.monotonic() + pause
        elif call.outcome in (Outcome.QUOTA_SPENT, Outcome.NO_ACCESS):
            self._closed.add(endpoint)
        elif call.outcome == Outcome.BAD_KEY:
            self.halt = ServiceUnusable(
                f"The service refused the key ({call.message}). Check IOCLAKE_API_KEY, and that this machine's "
                "address is bound to it."
            )
        elif call.outcome == Outcome.ANSWERED and endpoint == "file":
            self._answered_hashes.update(
                read_answer(call.api, call.value, call.called_at, call.body or b"").hashes.values()
            )

    def _judge(self, question: Question, call: Call) -> None:
        """Give an endpoint up for this run once it is plain that more requests would only waste its budget."""
        endpoint, cause = question.endpoint, call.message or call.outcome
        bad, limits = self._bad_in_a_row[endpoint], self._limits_in_a_row[endpoint]
        self.failed.pop(question, None)
        if call.outcome in (*_RETRIED, Outcome.UNREADABLE):
            self.failed[question] = cause
        if call.outcome == Outcome.RATE_LIMITED:
            self._proven.discard(endpoint)  # one request at a time, until one gets through
            if not limits or call.called_at > limits[-1]:  # those already on their way met the same limit
                limits.append(calendar.now())
        elif call.outcome in _BAD:
            bad.add(question.value)
        else:
            bad.clear()
            limits.clear()
        if len(bad) >= _BAD_IN_A_ROW or len(limits) >= _LIMITS_IN_A_ROW:
            self._closed.add(endpoint)
            self.given_up[endpoint] = cause
