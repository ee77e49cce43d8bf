"""A run's rounds in the ledger: each is reserved before it is sent, and settled after."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from msgspec.structs import replace

from ioclake.quota import ledger
from ioclake.quota.clock import count_on
from ioclake.quota.ledger import Question, Round
from ioclake.quota.spending import Account
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.service.clock import is_wrong
from ioclake_pipelines.service.queries import Reply


class Rounds:
    def __init__(self, warehouse: Warehouse, account: Account) -> None:
        self._warehouse, self._account = warehouse, account
        self._open: list[tuple[Round, list[Reply]]] = []

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One process sends at a time. The queue's lock lets a waiting process go before the sender's next turn."""
        store = self._warehouse.store
        with ExitStack() as turn:
            with store.lock("spend-queue"):
                turn.enter_context(store.lock("spend"))
            self._account.refresh()
            yield

    def reserve(self, questions: Sequence[Question]) -> Round:
        return ledger.reserve(self._warehouse, self._account.day, questions)

    def settle(self, reserved: Round, replies: Sequence[Reply], in_doubt: Sequence[Reply]) -> None:
        """Store the replies. A stored one is final, so those in doubt wait under a reservation of their own."""
        if held := [reply for reply in replies if reply in in_doubt]:
            calls = [reply.call for reply in held]
            waiting = self.reserve([Question(call.endpoint, call.api, call.value, call.reason) for call in calls])
            self._count(waiting, held)
            self._open.append((waiting, held))
        final = [reply for reply in replies if reply not in held]
        self._count(reserved, final)
        ledger.settle(self._warehouse, reserved, (reply.whole() for reply in final))
        self.release(in_doubt)

    def release(self, in_doubt: Sequence[Reply] = ()) -> None:
        """Store the waiting replies that are no longer in doubt."""
        for waiting, held in list(self._open):
            if not any(reply in in_doubt for reply in held):
                self._open.remove((waiting, held))
                ledger.settle(self._warehouse, waiting, (reply.whole() for reply in held))

    def _count(self, one: Round, replies: Sequence[Reply]) -> None:
        self._account.add(one, [reply.call for reply in replies])
        for reply in replies:
            if reply.clock_offset and is_wrong(reply.clock_offset):
                # Either clock may be the wrong one, so the round counts on both their days.
                theirs = reply.call.called_at - reply.clock_offset
                count_on(self._warehouse, theirs.date(), [one.file.label])
                # An answer dated in the future would hide every later one until then.
                reply.call = replace(reply.call, called_at=min(theirs, reply.call.called_at))
