"""What the daemon does each day. All of it is on by default."""

from collections.abc import Callable
from typing import Any

import dagster as dg

from ioclake import calendar
from ioclake.sources.feeds import subscribed
from ioclake_pipelines.assets.jobs import Job, Jobs, feed_asset_keys
from ioclake_pipelines.assets.mount import Mount
from ioclake_pipelines.assets.runs import History
from ioclake_pipelines.feeds.records import read_record
from ioclake_pipelines.operations.health import LATE_HOUR
from ioclake_pipelines.sightings.last_pass import has_logs_to_hunt

ENRICHMENT_TIME = (
    f"once a day, at the first HH:45 UTC when yesterday's packages are loaded, or at {LATE_HOUR}:45 UTC without them"
)
_MOST_TRIES = 3
_HUNTED_DAY, _ENRICHED_DAY = "ioclake/hunted_day", "ioclake/enriched_day"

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
        feeds = [
            feed for feed in subscribed(mount.settings(context)) if not read_record(warehouse, feed, day).downloaded
        ]
        if not feeds or day in History(context.instance, mount).days_in_hand():
            return dg.SkipReason(f"{day} is {'being loaded' if feeds else 'held'}.")
        tags = {"dagster/priority": "1"}
        return dg.RunRequest(partition_key=str(day), asset_selection=feed_asset_keys(mount, feeds), tags=tags)

    @hourly("daily_sightings", Job.HUNT, 30, "Hunts the logs once a day, a quarter of an hour before enrichment.")
    def daily_sightings(context: dg.ScheduleEvaluationContext) -> Tick:
        warehouse = mount.warehouse(context)
        if not has_logs_to_hunt(warehouse, mount.settings(context)):
            return dg.SkipReason("IOCLAKE_LOGS names no logs.")
        if _waits_for_yesterday(context, mount):
            return dg.SkipReason("Yesterday's packages come first, so that their indicators are hunted too.")
        return _once_a_day(context, mount, _HUNTED_DAY, "Today's hunt")

    @hourly("daily_enrichment", Job.ENRICH, 45, f"Enriches {ENRICHMENT_TIME}. Every other hour's tick is skipped.")
    def daily_enrichment(context: dg.ScheduleEvaluationContext) -> Tick:
        moment = context.scheduled_execution_time
        if _waits_for_yesterday(context, mount):
            return dg.SkipReason("Yesterday's packages come first: the budget goes to the newest indicators.")
        if moment.hour < LATE_HOUR and mount.settings(context).logs and _waits_for_hunt(context, mount):
            return dg.SkipReason("Today's hunt comes first: what is sighted is enriched first.")
        return _once_a_day(context, mount, _ENRICHED_DAY, "Today's enrichment")

    return [daily_feeds, daily_sightings, daily_enrichment]


def _waits_for_yesterday(context: dg.ScheduleEvaluationContext, mount: Mount) -> bool:
    warehouse, moment = mount.warehouse(context), context.scheduled_execution_time
    yesterday, feeds = moment.date() - calendar.ONE_DAY, subscribed(mount.settings(context))
    return moment.hour < LATE_HOUR and not all(read_record(warehouse, feed, yesterday).revision for feed in feeds)


def _waits_for_hunt(context: dg.ScheduleEvaluationContext, mount: Mount) -> bool:
    """Only for its first try to end, however it ends."""
    hunts = context.instance.get_runs(dg.RunsFilter(tags=_day_tags(context, mount, _HUNTED_DAY)))
    return not any(run.is_finished for run in hunts)


def _day_tags(context: dg.ScheduleEvaluationContext, mount: Mount, tag: str) -> dict[str, str]:
    return {tag: mount.name(str(context.scheduled_execution_time.date()))}


def _once_a_day(context: dg.ScheduleEvaluationContext, mount: Mount, tag: str, work: str) -> Tick:
    tags = _day_tags(context, mount, tag)
    earlier = context.instance.get_runs(dg.RunsFilter(tags=tags))
    if any(run.is_success or not run.is_finished for run in earlier):
        return dg.SkipReason(f"{work} has run, or is running.")
    if len(earlier) >= _MOST_TRIES:
        return dg.SkipReason(f"{work} failed {_MOST_TRIES} times. The next try is tomorrow.")
    return dg.RunRequest(tags=tags)
