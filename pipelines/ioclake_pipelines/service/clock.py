"""Comparing this machine's clock with the service's. Budgets, the window and expiry all rest on it."""

from contextlib import suppress
from datetime import timedelta

from ioclake.quota.clock import read_clock, record_clock
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.service.transport import Interrupted, Limits, ServiceUnusable, Transport

# An hour's slip in summer time passes. Two hours do not.
TOLERANCE = timedelta(minutes=90)


class WrongClock(ServiceUnusable):
    def __init__(self, offset: timedelta) -> None:
        hours = abs(offset) / timedelta(hours=1)
        apart = f"{hours:.0f} hours" if hours < 48 else f"{hours / 24:,.0f} days"
        super().__init__(
            f"This machine's clock is {apart} {'ahead of' if offset > timedelta() else 'behind'} the service's. "
            "No queries are sent until the clock is set right."
        )


def is_wrong(offset: timedelta | None) -> bool:
    return offset is not None and abs(offset) > TOLERANCE


def judge_clock(warehouse: Warehouse, offset: timedelta | None) -> WrongClock | None:
    """Take note of a response's `clock_offset`, so that no later process spends a query to learn the same."""
    if offset is None:
        return None
    record_clock(warehouse, wrong=is_wrong(offset))
    return WrongClock(offset) if is_wrong(offset) else None


def recheck_clock(warehouse: Warehouse, transport: Transport) -> None:
    """If the clock was last found wrong, ask for the time with a request that has no key and costs no quota."""
    if read_clock(warehouse).wrong:
        with suppress(Interrupted), transport.request("GET", f"{transport.url}/", {}, Limits(1, 0)):
            pass
        # With no Date here, the first query tells.
        if error := judge_clock(warehouse, transport.clock_offset or timedelta()):
            raise error
