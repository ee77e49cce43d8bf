"""Today's budgets: what is spent, what is left, and what waits."""

import math
from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime
from typing import NamedTuple

from ioclake import calendar
from ioclake.catalog.views import working_views
from ioclake.quota import ledger
from ioclake.quota.clock import misdated_rounds
from ioclake.quota.ledger import Call, Outcome, Question
from ioclake.settings import Settings
from ioclake.sources.endpoints import ENDPOINTS, Endpoint
from ioclake.storage.commits import Files
from ioclake.storage.warehouse import DamagedFile, Warehouse

_FINAL = (Outcome.ANSWERED, Outcome.NO_DATA, Outcome.REFUSED, Outcome.UNREADABLE)


class Spending(NamedTuple):
    endpoint: Endpoint
    budget: int
    spent: int
    backlog: int
    backlog_budget: int = 0
    """The budget, less the share kept back for people's own questions."""
    available: int = 0
    """What the backlog may still use today."""

    @property
    def days_needed(self) -> int | None:
        """Days to clear the backlog if nothing were added. None if it never clears."""
        if not self.backlog:
            return 0
        return math.ceil(self.backlog / self.backlog_budget) if self.backlog_budget else None


class Account:
    """One UTC day's requests, as the ledger has them."""

    def __init__(self, warehouse: Warehouse, settings: Settings, day: date) -> None:
        self.day = day
        self.spent: Counter[Endpoint] = Counter()
        self.finished: set[tuple[Endpoint, str]] = set()
        """Questions that the backlog does not ask again today."""
        self.closed: dict[Endpoint, Call] = {}
        """The reply that closed each endpoint for the day: a spent quota, or no access."""
        self.last_call: datetime | None = None
        self._warehouse, self._settings = warehouse, settings
        self._requested: Counter[Endpoint] = Counter()
        self._counted: set[str] = set()
        self.misdated = misdated_rounds(warehouse, day)
        """Rounds that were sent today, but filed under another day by a wrong clock: that day, by label."""
        for other in sorted(set(self.misdated.values())):
            self._count(one for one in ledger.rounds(warehouse, other) if one.file.label in self.misdated)

    def refresh(self) -> None:
        """Count the rounds that other processes have added."""
        self._count(ledger.rounds(self._warehouse, self.day))

    def _count(self, rounds: Iterable[ledger.Round]) -> None:
        for one in rounds:
            if one.file.label not in self._counted:
                try:
                    self.add(one, ledger.read_calls(self._warehouse, one, bodies=False))
                except DamagedFile:
                    if not (one.batch and one.reservation):
                        raise
                    # Counted in full. Deriving the reports names the damage.
                    self.add(one, ledger.read_calls(self._warehouse, one._replace(batch=None), bodies=False))

    def add(self, one: ledger.Round, calls: Iterable[Call]) -> None:
        self._counted.add(one.file.label)
        for call in calls:
            self.charge(call)
            self.last_call = max(call.called_at, self.last_call or call.called_at)
            if call.outcome in _FINAL:
                self.finished.add((call.endpoint, call.value))
                if self.lacks_access(call.endpoint) and call.reason == "request":
                    del self.closed[call.endpoint]
            elif call.outcome in (Outcome.QUOTA_SPENT, Outcome.NO_ACCESS):
                self.closed[call.endpoint] = call

    def lacks_access(self, endpoint: Endpoint) -> bool:
        return endpoint in self.closed and self.closed[endpoint].outcome == Outcome.NO_ACCESS

    def charge(self, question: Question) -> None:
        self.spent[question.endpoint] += 1
        self._requested[question.endpoint] += question.reason == "request"

    def spending(self, endpoint: Endpoint, backlog: int) -> Spending:
        budget, spent = self.budget(endpoint), self.spent[endpoint]
        return Spending(endpoint, budget, spent, backlog, self.backlog_budget(endpoint), self.available(endpoint))

    def budget(self, endpoint: Endpoint) -> int:
        return ENDPOINTS[endpoint].budget(self._settings)

    def backlog_budget(self, endpoint: Endpoint) -> int:
        return self.budget(endpoint) - math.floor(round(self.budget(endpoint) * self._settings.reserve_share, 6))

    def available(self, endpoint: Endpoint, *, requested: bool = False) -> int:
        """How many more requests may go out. A person may try an endpoint again that had no access."""
        if endpoint in self.closed and not (requested and self.lacks_access(endpoint)):
            return 0
        left = self.budget(endpoint) - self.spent[endpoint]
        if not requested:
            left = min(left, self.backlog_budget(endpoint) - (self.spent[endpoint] - self._requested[endpoint]))
        return max(left, 0)


def account_today(warehouse: Warehouse, settings: Settings) -> Account:
    account = Account(warehouse, settings, calendar.today())
    account.refresh()
    return account


class Backlog:
    """How many questions wait at each endpoint. They are counted again only when a table has changed."""

    def __init__(self, warehouse: Warehouse, settings: Settings) -> None:
        self._warehouse, self._settings = warehouse, settings
        self._counted_in: Files | None = None
        self._sizes: Counter[Endpoint] = Counter()

    def sizes(self) -> Counter[Endpoint]:
        if (files := self._warehouse.published()) != self._counted_in:
            with working_views(self._warehouse, self._settings, ["_due"]) as connection:
                rows = connection.execute("SELECT endpoint, count(*) FROM _due GROUP BY endpoint").fetchall()
            self._counted_in, self._sizes = files, Counter(dict(rows))
        return self._sizes


def spending(warehouse: Warehouse, settings: Settings, backlog: Backlog | None = None) -> list[Spending]:
    """Needs no key, and writes nothing."""
    account, sizes = account_today(warehouse, settings), (backlog or Backlog(warehouse, settings)).sizes()
    return [account.spending(endpoint, sizes[endpoint]) for endpoint in ENDPOINTS]
