"""Whether the budgets keep up with the feeds."""

import math
from datetime import timedelta

import msgspec

from ioclake import calendar
from ioclake.catalog.views import working_views
from ioclake.quota.spending import account_today
from ioclake.settings import Settings, variable
from ioclake.sources.endpoints import ENDPOINTS
from ioclake.storage.engine import read_sql
from ioclake.storage.warehouse import Warehouse

RECENT_DAYS = 7


class Budget(msgspec.Struct):
    endpoint: str
    budget: int
    spent: int
    backlog: int
    days_needed: int | None
    """To clear the backlog if nothing were added."""
    backlog_budget: int
    arriving: int
    """The requests that a recent feed day brought, on average."""
    days_to_clear: int | None
    """At that rate. None if the backlog only grows."""
    recent: int
    """Indicators listed in the last week that can be asked about."""
    answered: int
    """How many of those are answered."""

    @property
    def warning(self) -> str | None:
        # With a budget of nothing, a person has turned the endpoint off.
        if self.days_to_clear is not None or not self.budget:
            return None
        return (
            f"The {self.endpoint} backlog only grows: a day brings about {self.arriving:,} new requests, and "
            f"{variable('budget_' + self.endpoint)} leaves {self.backlog_budget:,} for them. The newest go first."
        )


def read_budgets(warehouse: Warehouse, settings: Settings) -> list[Budget]:
    account = account_today(warehouse, settings)
    with working_views(warehouse, settings, ["_due", "_indicators", "_tried_days"]) as connection:
        since = calendar.today() - timedelta(days=RECENT_DAYS)
        rows = connection.execute(read_sql(__file__, "enrichment_progress"), {"since": since}).fetchall()
    progress = {endpoint: rest for endpoint, *rest in rows}
    budgets = []
    for endpoint in ENDPOINTS:
        backlog, arriving, recent, answered = progress.get(endpoint, (0, 0, 0, 0))
        one = account.spending(endpoint, backlog)
        spare = one.backlog_budget - arriving
        budgets.append(
            Budget(
                endpoint=endpoint,
                budget=one.budget,
                spent=one.spent,
                backlog=backlog,
                days_needed=one.days_needed,
                backlog_budget=one.backlog_budget,
                arriving=round(arriving),
                days_to_clear=0 if not backlog else math.ceil(backlog / spare) if spare > 0 else None,
                recent=recent,
                answered=answered,
            )
        )
    return budgets
