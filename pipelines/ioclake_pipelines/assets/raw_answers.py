"""The asset `raw_answers`."""

from collections.abc import Iterator, Sequence

import dagster as dg

from ioclake.catalog.enrichment import API_CALLS
from ioclake.catalog.views import write_catalog
from ioclake.observables.kinds import recognise
from ioclake.quota.spending import Spending, spending
from ioclake_pipelines.assets.mount import SERVICE, Mount
from ioclake_pipelines.assets.step_log import Event, StepLog, columns_of, step_log
from ioclake_pipelines.enrichment.run import enrich
from ioclake_pipelines.feeds.gaps import check_base_url
from ioclake_pipelines.operations.synthetic import keep_synthetic_apart


class EnrichConfig(dg.Config):
    values: list[str] = []  # noqa: RUF012 - pydantic copies defaults
    """Ask about just these, and not the backlog."""


def build(mount: Mount) -> dg.AssetsDefinition:
    spec = mount.spec(
        "raw_answers",
        group="enrichment",
        deps=["indicators"],
        description="One row per query request, with the service's answer. The only asset that spends quota.",
        kinds={"parquet"},
        metadata=columns_of(API_CALLS),
        code_version="1",
    )

    @mount.assets("raw_answers", spec, secrets=[SERVICE], pool=mount.name("ioclake_queries"))
    def raw_answers(context: dg.AssetExecutionContext, config: EnrichConfig) -> Iterator[Event]:
        with step_log(context, mount) as step:
            requests, budgets = 0, None
            if "dagster/backfill" in context.run.tags:
                step.note("A backfill spends no quota. Its indicators wait in the backlog.")
            else:
                with step.attempt():
                    requests, budgets = _enrich(step, config.values)
            metadata = quota_metadata(budgets or spending(step.warehouse, step.settings))
            yield step.made_unless_failed("raw_answers", {"requests": requests, **metadata})

    return raw_answers


def _enrich(step: StepLog, values: Sequence[str]) -> tuple[int, list[Spending]]:
    warehouse, settings = step.warehouse, step.settings
    keep_synthetic_apart(warehouse, settings)
    if not values:
        # New feed data is not to wait for enrichment, or to fail with it.
        write_catalog(warehouse, settings)
        check_base_url(warehouse, settings)
    done = enrich(warehouse, settings, list(map(recognise, values)), step.advance)
    for note in done.notes:
        step.note(note)
    step.fail_each(done.failures)
    return done.outcomes.total(), done.spending


def quota_metadata(budgets: Sequence[Spending]) -> dict[str, int | str]:
    return {
        **{f"{one.endpoint} today": f"{one.spent:,} of {one.budget:,}" for one in budgets},
        "backlog": sum(one.backlog for one in budgets),
        "backlog by endpoint": ", ".join(f"{one.endpoint} {one.backlog:,}" for one in budgets),
    }
