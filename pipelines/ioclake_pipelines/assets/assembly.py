"""Putting the assets, jobs and automation together."""

import os
from datetime import date

import dagster as dg

from ioclake.sources.feeds import FEEDS
from ioclake_pipelines.assets import automation, jobs, whole
from ioclake_pipelines.assets.feeds import feed_assets
from ioclake_pipelines.assets.resources import Site

# Also for an instance whose dagster.yaml is not ours.
os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"


def build_definitions(
    site: Site, first_day: date, *, with_today: bool = False, executor: dg.ExecutorDefinition = dg.in_process_executor
) -> dg.Definitions:
    """The executor is in-process by default: starting a process for each step costs more than most steps do."""
    partitions = dg.DailyPartitionsDefinition(start_date=str(first_day), timezone="UTC", end_offset=int(with_today))
    return dg.Definitions(
        assets=[
            *(feed_assets(feed, partitions) for feed in FEEDS),
            whole.indicators,
            whole.raw_answers,
            whole.reports,
            whole.catalog,
            whole.exports,
        ],
        jobs=[jobs.LOAD, jobs.PUBLISH, jobs.ENRICH],
        schedules=[automation.daily_feeds, automation.daily_enrichment],
        sensors=[
            automation.heal_gaps_sensor(site.settings.heal_seconds),
            automation.alert_on_expiry,
            automation.alert_on_failure,
            dg.AutomationConditionSensorDefinition(
                "refresh_when_settled",
                target=dg.AssetSelection.all(),
                default_status=dg.DefaultSensorStatus.RUNNING,
                minimum_interval_seconds=min(site.settings.heal_seconds, 15),
                description="Refreshes the whole-warehouse assets once their inputs have stopped changing.",
            ),
        ],
        # The assets keep their own files. The default would pickle each step's empty output.
        resources={"site": site, "io_manager": dg.mem_io_manager},
        executor=executor,
    )
