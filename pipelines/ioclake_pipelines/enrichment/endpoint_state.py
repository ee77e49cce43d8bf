"""What one run has learnt about one endpoint, and whether more requests to it would be wasted."""

from datetime import datetime

from msgspec.structs import replace

from ioclake import calendar
from ioclake.quota.ledger import Outcome
from ioclake.text import counted
from ioclake_pipelines.service.queries import Reply

_NEGATIVE = (Outcome.NO_DATA, Outcome.REFUSED)
MAX_NEGATIVES = 49
"""In a row, counting requests still on their way, before a known value is asked about."""

# After bad replies for this many values in a row, the fault is the endpoint's and not the values'.
_BAD_IN_A_ROW = 20
# By then the doubling pauses have outlasted any limit that is set per minute.
_LIMITS_IN_A_ROW = 8


class EndpointState:
    def __init__(self) -> None:
        self.responsive = False
        """It has replied, and not with a rate limit. Until then it gets one request at a time."""
        self.trusted = False
        """It has answered in this run, or there is no way to check it."""
        self.negatives: list[Reply] = []
        """Its "no data" replies and refusals since its last answer. They may be its fault, and not the values'."""
        self.last_answered: str | None = None
        self.limits: list[datetime] = []
        self._bad: set[str] = set()

    def take(self, reply: Reply) -> None:
        call = reply.call
        self.responsive = call.outcome != Outcome.RATE_LIMITED
        if call.outcome == Outcome.RATE_LIMITED:
            if not self.limits or call.called_at > self.limits[-1]:  # those already on their way met the same limit
                self.limits.append(calendar.now())
        elif call.outcome in (Outcome.FAILED, Outcome.UNREADABLE):
            self._bad.add(call.value)
        else:
            self._bad.clear()
            self.limits.clear()
        if call.outcome in _NEGATIVE:
            self.negatives.append(reply)
        elif call.outcome == Outcome.ANSWERED:
            self.believe()
            if call.reason != "request":  # a person's value may be TLP:RED, and is not to be sent again
                self.last_answered = call.value

    @property
    def failing(self) -> bool:
        return len(self._bad) >= _BAD_IN_A_ROW or len(self.limits) >= _LIMITS_IN_A_ROW

    @property
    def _refusals(self) -> int:
        return sum(reply.call.outcome == Outcome.REFUSED for reply in self.negatives)

    @property
    def suspect(self) -> bool:
        """Whether the negatives are worth a request to check, if the run were to end now."""
        return len(self.negatives) >= 10 if self.trusted else len(self.negatives) >= 4 or self._refusals > 0

    def needs_check(self, budget_left: int) -> bool:
        """Whether the check must come before another question. An endpoint that works pays one request in 31."""
        return len(self.negatives) >= (30 if self.trusted else 10) or (budget_left <= 1 and self.suspect)

    @property
    def refuses_all(self) -> bool:
        """Then any valid value serves as a check: it may have no data, but it is no bad parameter."""
        return self._refusals == len(self.negatives) > 1

    def fault(self, check: Reply, *, answered_before: bool) -> str | None:
        """What the reply to a check shows to be wrong with the endpoint."""
        outcome, words = check.call.outcome, check.call.message
        if outcome == Outcome.ANSWERED or (outcome == Outcome.NO_DATA and not answered_before):
            return None
        known = "one that it answered before" if answered_before else "one that is certainly valid"
        values = counted(sum(reply is not check for reply in self.negatives), "value")
        if outcome == Outcome.REFUSED:
            said = f"refused {values} in a row ({words}), and {known}. A parameter's name is probably wrong"
        elif outcome == Outcome.NO_DATA:
            said = f'said "no data" to {values} in a row, and to {known}. It has a fault, or IOCLAKE_BASE_URL is wrong'
        else:
            said = f"had nothing for {values} in a row, and no answer ({words}) for {known}"
        return f"{said}. It was stopped, and those values stay pending. `ioclake doctor` tests it."

    def believe(self) -> None:
        self.negatives, self.trusted = [], True

    def disbelieve(self) -> list[Reply]:
        """Leave the negatives' values pending."""
        replies, self.negatives = self.negatives, []
        for reply in replies:
            reply.call = replace(reply.call, outcome=Outcome.DISBELIEVED)
        return replies
