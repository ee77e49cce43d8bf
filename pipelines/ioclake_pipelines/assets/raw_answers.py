"""The asset `raw_answers`."""

from collections.abc import Iterator

import dagster as dg

from ioclake.catalog.enrichment import API_CALLS
from ioclake.quota.spending import spending
from ioclake_pipelines.assets.jobs import Job, days_of
from ioclake_pipelines.assets.mount import SERVICE, Mount
from ioclake_pipelines.assets.running import Event, columns_of, dagster_step, result
from ioclake_pipelines.steps import enriching


class EnrichConfig(dg.Config):
    values: list[str] = []  # noqa: RUF012 - pydantic copies defaults
    """Ask about just these, and not the backlog."""


def build(mount: Mount) -> dg.AssetsDefinition:
    spec = mount.spec(
        "raw_answers",
        group="enrichment",
        deps=["indicators"],
        description="One row per query request, with the service's answer. The only asset that spends quota, "
        "and never when it is materialized together with days of the feeds.",
        kinds={"parquet"},
        metadata=columns_of(API_CALLS),
        code_version="1",
    )

    @mount.assets("raw_answers", spec, secrets=[SERVICE], pool=mount.name("ioclake_queries"))
    def raw_answers(context: dg.AssetExecutionContext, config: EnrichConfig) -> Iterator[Event]:
        with dagster_step(context, mount) as step:
            if days_of(context.run) or "dagster/backfill" in context.run.tags:
                step.note(outcome := f"Materializing days spends no quota. The job {mount.name(Job.ENRICH)} does.")
                budgets = spending(step.warehouse, step.settings)
                facts = {"outcome": outcome, "requests": 0, **enriching.quota_facts(budgets)}
            else:
                facts = enriching.raw_answers(step, config.values)
            yield result(step, spec.key, facts)

    return raw_answers
