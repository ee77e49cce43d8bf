"""Asking the service, which is the only step that spends quota."""

from collections.abc import Sequence

from ioclake.observables.kinds import recognise
from ioclake.quota.spending import Spending, spending
from ioclake_pipelines.enrichment.run import enrich
from ioclake_pipelines.feeds.gaps import check_base_url
from ioclake_pipelines.operations.synthetic import keep_synthetic_apart
from ioclake_pipelines.steps import publishing
from ioclake_pipelines.steps.step import Facts, Step


def raw_answers(step: Step, values: Sequence[str] = (), *, disclose: bool = False) -> Facts:
    """About these values, or else the backlog. The figures are returned whatever fails."""
    warehouse, settings = step.warehouse, step.settings
    with step.attempt():
        keep_synthetic_apart(warehouse, settings)
        if values:
            publishing.indicators(step)
        else:
            publishing.before_long_step(step)
            check_base_url(warehouse, settings)
        done = enrich(warehouse, settings, list(map(recognise, values)), step.listener.advance, disclose=disclose)
        for note in done.notes:
            step.note(note)
        step.fail(*done.failures)
        return {"requests": done.outcomes.total(), **quota_facts(done.spending)}
    return {"requests": 0, **quota_facts(spending(warehouse, settings))}


def quota_facts(budgets: Sequence[Spending]) -> Facts:
    return {
        **{f"{one.endpoint} today": f"{one.spent:,} of {one.budget:,}" for one in budgets},
        "backlog": sum(one.backlog for one in budgets),
        "backlog by endpoint": ", ".join(f"{one.endpoint} {one.backlog:,}" for one in budgets),
    }
