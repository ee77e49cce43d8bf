"""What the daemon does each day. All of it is on by default."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import dagster as dg

from ioclake import calendar
from ioclake.sources.feeds import FEEDS
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.assets.jobs import Job, Jobs, keys_of
from ioclake_pipelines.assets.mount import Mount
from ioclake_pipelines.assets.runs import History
from ioclake_pipelines.feeds.records import read_record
from ioclake_pipelines.operations.health import LATE_HOUR

ENRICHMENT_TIME = (
    f"once a day, at the first HH:45 UTC when yesterday's packages are loaded, or at {LATE_HOUR}:45 UTC without them"
)
_MOST_TRIES = 3

Tick = dg.RunRequest | dg.SkipReason


def build_schedules(mount: Mount, jobs: Jobs) -> list[dg.ScheduleDefinition]:
    def hourly(name: str, job: Job, minute: int, description: str) -> Callable[[Any], dg.ScheduleDefinition]:
        return dg.schedule(
            name=mount.name(name),
            job=jobs[job],
            cron_schedule=f"{minute} * * * *",
            execution_timezone="UTC",
            default_status=dg.DefaultScheduleStatus.RUNNING,
            required_resource_keys=mount.resource_keys(),
            description=description,
        )

    @hourly("daily_feeds", Job.LOAD, 15, "Loads yesterday's packages. It tries each hour until it has them.")
    def daily_feeds(context: dg.ScheduleEvaluationContext) -> Tick:
        day, warehouse = context.scheduled_execution_time.date() - calendar.ONE_DAY, mount.warehouse(context)
        feeds = [feed for feed in FEEDS if not read_record(warehouse, feed, day).downloaded]
        if not feeds or day in History(context.instance, mount).days_in_hand():
            return dg.SkipReason(f"{day} is {'being loaded' if feeds else 'held'}.")
        tags = {"dagster/priority": "1"}
        return dg.RunRequest(partition_key=str(day), asset_selection=keys_of(mount, feeds), tags=tags)

    @hourly("daily_enrichment", Job.ENRICH, 45, f"Enriches {ENRICHMENT_TIME}. Every other hour's tick is skipped.")
    def daily_enrichment(context: dg.ScheduleEvaluationContext) -> Tick:
        if _waits_for_yesterday(mount.warehouse(context), context.scheduled_execution_time):
            return dg.SkipReason("Yesterday's packages come first: the budget goes to the newest indicators.")
        return _once_a_day(context, mount, "ioclake/enriched_day", "Today's enrichment")

    return [daily_feeds, daily_enrichment]


def _waits_for_yesterday(warehouse: Warehouse, moment: datetime) -> bool:
    yesterday = moment.date() - calendar.ONE_DAY
    return moment.hour < LATE_HOUR and not all(read_record(warehouse, feed, yesterday).revision for feed in FEEDS)


def _once_a_day(context: dg.ScheduleEvaluationContext, mount: Mount, tag: str, work: str) -> Tick:
    tags = {tag: mount.name(str(context.scheduled_execution_time.date()))}
    earlier = context.instance.get_runs(dg.RunsFilter(tags=tags))
    if any(run.is_success or not run.is_finished for run in earlier):
        return dg.SkipReason(f"{work} has run, or is running.")
    if len(earlier) >= _MOST_TRIES:
        return dg.SkipReason(f"{work} failed {_MOST_TRIES} times. The next try is tomorrow.")
    return dg.RunRequest(tags=tags)
