"""What the daemon does by itself. All of it is on by default."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

import dagster as dg
import msgspec

from ioclake import calendar
from ioclake.sources.feeds import FEEDS
from ioclake.storage.day_records import DayRecord
from ioclake_pipelines.assets import jobs
from ioclake_pipelines.assets.instance import fail_abandoned_runs, unfinished_runs
from ioclake_pipelines.assets.resources import Site
from ioclake_pipelines.feeds import gaps
from ioclake_pipelines.operations.alerts import send_alert

_ON = dg.DefaultSensorStatus.RUNNING
_ENRICHED_DAY = "ioclake/enriched_day"
# From this hour, UTC, the day's budget is spent even if yesterday's packages have not come.
_ENRICH_ANYWAY_HOUR = 18
_LONGEST_PAUSE = timedelta(hours=6)
_URGENT_PAUSE = timedelta(minutes=30)


@dg.schedule(
    job=jobs.LOAD,
    cron_schedule="15 * * * *",
    execution_timezone="UTC",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Loads yesterday's packages. Their publish time is unknown, so it tries each hour until it has them.",
)
def daily_feeds(context: dg.ScheduleEvaluationContext, site: dg.ResourceParam[Site]) -> dg.RunRequest | dg.SkipReason:
    day = context.scheduled_execution_time.date() - calendar.ONE_DAY
    feeds = [feed for feed in FEEDS if not site.warehouse.day(feed, day).downloaded]
    if not feeds or day in _days_in_hand(context.instance):
        return dg.SkipReason(f"{day} is {'being loaded' if feeds else 'held'}.")
    return dg.RunRequest(partition_key=str(day), asset_selection=jobs.keys_of(feeds), tags={"dagster/priority": "1"})


@dg.schedule(
    job=jobs.ENRICH,
    cron_schedule="45 * * * *",
    execution_timezone="UTC",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description=f"Enriches once a day: when yesterday is loaded, or at {_ENRICH_ANYWAY_HOUR}:45 UTC without it.",
)
def daily_enrichment(
    context: dg.ScheduleEvaluationContext, site: dg.ResourceParam[Site]
) -> dg.RunRequest | dg.SkipReason:
    moment = context.scheduled_execution_time
    tags = {_ENRICHED_DAY: str(moment.date())}
    earlier = context.instance.get_runs(dg.RunsFilter(tags=tags))
    if any(run.is_success or not run.is_finished for run in earlier) or len(earlier) >= 3:
        return dg.SkipReason("Today's enrichment has run.")
    waiting = any(not site.warehouse.day(feed, moment.date() - calendar.ONE_DAY).revision for feed in FEEDS)
    if waiting and moment.hour < _ENRICH_ANYWAY_HOUR:
        return dg.SkipReason("Yesterday's packages come first: the budget goes to the newest indicators.")
    return dg.RunRequest(tags=tags)


def heal_gaps_sensor(seconds: int) -> dg.SensorDefinition:
    @dg.sensor(
        job=jobs.LOAD,
        minimum_interval_seconds=seconds,
        default_status=_ON,
        description="Loads what the warehouse lacks: yesterday first, then the days nearest to expiry.",
    )
    def heal_gaps(context: dg.SensorEvaluationContext, site: dg.ResourceParam[Site]) -> Iterator[dg.RunRequest]:
        fail_abandoned_runs(context.instance, site.settings)
        # Kept here and not in the warehouse, so that a day whose run crashes outright is backed off too.
        before = msgspec.json.decode(context.cursor or "{}", type=dict[str, tuple[int, datetime]])
        in_hand, now = _days_in_hand(context.instance), calendar.now()
        tries, due = {}, []
        for record in gaps.wanted(site.warehouse):
            count, last = before.get(record.key, (0, datetime.min.replace(tzinfo=UTC)))
            pause = _pause(record, max(count, record.tries), seconds)
            if (
                record.day not in in_hand
                and record.day < now.date()
                and now - max(last, record.tried_at or last) >= pause
            ):
                count, last = count + 1, now
                due.append(record)
            tries[record.key] = count, last
        context.update_cursor(msgspec.json.encode(tries).decode())
        newest = [record for record in due if record.day == calendar.yesterday()]
        older = [record for record in due if record.day != calendar.yesterday()]
        for place, (span, feeds) in enumerate(gaps.spans(newest) + gaps.spans(older)):
            tags = jobs.span_tags(span) | {"dagster/priority": str(-place)}
            yield dg.RunRequest(asset_selection=jobs.keys_of(feeds), tags=tags)

    return heal_gaps


@dg.sensor(
    minimum_interval_seconds=900,
    default_status=_ON,
    description="Tells the webhook, once a day, of days that are about to be lost.",
)
def alert_on_expiry(context: dg.SensorEvaluationContext, site: dg.ResourceParam[Site]) -> dg.SkipReason:
    # A warehouse made today has gaps only because its first backfill is under way.
    new = site.warehouse.marker.first_day == calendar.window_start()
    message = gaps.describe_urgent(record for record in gaps.window(site.warehouse) if record.tries or not new)
    if message and context.cursor != str(calendar.today()):
        send_alert(site.settings, message)
        context.update_cursor(str(calendar.today()))
    return dg.SkipReason(message or "No day is about to be lost.")


@dg.run_failure_sensor(default_status=_ON, description="Tells the webhook of each failed run.")
def alert_on_failure(context: dg.RunFailureSensorContext, site: dg.ResourceParam[Site]) -> None:
    errors = [event.step_failure_data.error for event in context.get_step_failure_events()]
    causes = [error.message.partition(": ")[2].strip() for error in errors if error]
    run = context.dagster_run
    send_alert(
        site.settings, "\n".join([f"Run {run.run_id[:8]} failed.", *(causes or [context.failure_event.message or ""])])
    )


def _pause(record: DayRecord, tries: int, seconds: int) -> timedelta:
    longest = _URGENT_PAUSE if gaps.is_urgent(record) and record.day >= calendar.window_start() else _LONGEST_PAUSE
    return min(timedelta(seconds=seconds * 2 ** min(tries, 20)), longest) if tries else timedelta()


def _days_in_hand(instance: dg.DagsterInstance) -> set[date]:
    return {day for run in unfinished_runs(instance) for day in jobs.days_of(run)}
