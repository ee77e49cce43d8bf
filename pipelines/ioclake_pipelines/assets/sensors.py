"""What the daemon does as things change. All of it is on by default, and looks only at this warehouse's runs."""

from collections.abc import Callable, Iterator
from datetime import date, datetime
from itertools import islice
from typing import Any, Final

import dagster as dg
import msgspec

from ioclake import calendar
from ioclake.errors import IoclakeError
from ioclake.sources.feeds import FEEDS
from ioclake.storage.warehouse import Warehouse, fingerprint
from ioclake_pipelines.alerts.outbox import send_kept
from ioclake_pipelines.alerts.webhook import send_alert
from ioclake_pipelines.assets import commands
from ioclake_pipelines.assets.feeds import day_events
from ioclake_pipelines.assets.jobs import Job, Jobs, feed_asset_keys, feed_asset_names, span_tags
from ioclake_pipelines.assets.mount import WEBHOOK, Mount
from ioclake_pipelines.assets.runs import History
from ioclake_pipelines.feeds import gaps
from ioclake_pipelines.feeds.records import read_records
from ioclake_pipelines.operations.health import assess, tell_health
from ioclake_pipelines.other_feeds.state import RETRY, due, feed_problems, feed_states

_ON = dg.DefaultSensorStatus.RUNNING
_PUBLISHED_FROM = [
    *(feed_asset_names(feed)[1] for feed in FEEDS),
    "other_feeds",
    "indicators",
    "sightings",
    "raw_answers",
    "reports",
    "catalog",
]
# A tick has a minute.
_REPORTED_PER_TICK = 200
_FAILURES_PER_TICK = 25
_REFRESHES, _SECOND_TRY = "ioclake/refreshes", "ioclake/second_try"


def build_sensors(
    mount: Mount, jobs: Jobs, partitions: dg.PartitionsDefinition, heal_seconds: int
) -> list[dg.SensorDefinition]:
    def sensor(name: str, seconds: int, text: str, *secrets: str, **more: Any) -> Callable[[Any], dg.SensorDefinition]:
        return dg.sensor(
            name=mount.name(name),
            minimum_interval_seconds=seconds,
            default_status=_ON,
            description=text,
            required_resource_keys=mount.resource_keys(*secrets),
            **more,
        )

    @sensor(
        "heal_gaps",
        heal_seconds,
        "Loads what the warehouse lacks: yesterday first, then the days nearest to expiry. It also fetches doubted "
        "days again, and turns every day green that is loaded.",
        job=jobs[Job.LOAD],
    )
    def heal_gaps(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        return _heal_gaps(context, mount, partitions)

    @sensor("poll_feeds", heal_seconds, "Fetches each list and TAXII collection when it is due.", job=jobs[Job.FETCH])
    def poll_feeds(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        warehouse, settings = mount.warehouse(context), mount.settings(context)
        if not (names := due(warehouse, settings)):
            return dg.SkipReason(" ".join(["No feed is due.", *feed_problems(warehouse, settings)]))
        history = History(context.instance, mount)
        if any(history.has_step(run, "other_feeds") for run in history.unfinished()):
            return dg.SkipReason("Feeds are being fetched.")
        # A run that dies records nothing, and must not be launched again at every tick.
        period = calendar.now().timestamp() // RETRY.total_seconds()
        return dg.RunRequest(run_key=fingerprint(names, feed_states(warehouse, settings), period))

    # Not an automation condition: Dagster refuses those beside a host's sensor that targets all assets.
    @sensor(
        "refresh_when_settled",
        min(heal_seconds, 15),
        "Publishes once loading has stopped, even if a day failed. Spends no quota.",
        job=jobs[Job.PUBLISH],
    )
    def refresh_when_settled(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        return _refresh_when_settled(context, mount)

    @sensor("alert_on_expiry", 900, "Tells the webhook, once a day, when a person is needed.", WEBHOOK)
    def alert_on_expiry(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        warehouse, settings = mount.warehouse(context), mount.settings(context)
        tell_health(warehouse, settings, health := assess(warehouse, settings), busy=True)
        return dg.SkipReason(" ".join(reason.text for reason in health.reasons) or "No person is needed.")

    # Not a run status sensor: that goes on to the next run even if the webhook did not take this one's alert.
    @sensor(
        "alert_on_failure",
        min(heal_seconds, 30),
        "Tells the webhook of each failed run, but not of a day that the service has yet to publish.",
        WEBHOOK,
    )
    def alert_on_failure(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        try:
            _alert_on_failure(context, mount)
        except IoclakeError as error:
            return dg.SkipReason(f"{error} The next tick tries again.")
        return dg.SkipReason("No alert waits to be sent.")

    @sensor(
        "show_commands",
        min(heal_seconds, 15),
        "Shows each `ioclake run`, `import` and `enrich` as a run, once it has ended.",
        job_name=jobs[Job.COMMAND].name,  # with the job itself, Dagster warns of its own beta parameter at each load
    )
    def show_commands(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        return commands.show_commands(context, mount)

    return [heal_gaps, poll_feeds, refresh_when_settled, alert_on_expiry, alert_on_failure, show_commands]


def _alert_on_failure(context: dg.SensorEvaluationContext, mount: Mount) -> None:
    """The cursor is the last failure that is dealt with. Without one, only those from now on are news."""
    instance, settings = context.instance, mount.settings(context)
    failure: Final = dg.DagsterEventType.RUN_FAILURE
    if not (context.cursor and context.cursor.isdigit()):
        newest = instance.fetch_run_status_changes(failure, limit=1).records
        context.update_cursor(str(newest[0].storage_id if newest else 0))
        return
    history = History(instance, mount)
    since = dg.RunStatusChangeRecordsFilter(failure, after_storage_id=int(context.cursor))
    for record in instance.fetch_run_status_changes(since, limit=_FAILURES_PER_TICK, ascending=True).records:
        if (ours := history.ours(instance.get_run_by_id(record.run_id))) and (causes := history.causes(ours)):
            send_alert(settings, "\n".join([f"Run {record.run_id[:8]} failed.", *causes]))
        context.update_cursor(str(record.storage_id))
    send_kept(mount.warehouse(context), settings)


def _heal_gaps(
    context: dg.SensorEvaluationContext, mount: Mount, partitions: dg.PartitionsDefinition
) -> dg.SensorResult:
    warehouse, settings, history = mount.warehouse(context), mount.settings(context), History(context.instance, mount)
    history.fail_abandoned(settings)
    in_hand = history.days_in_hand()
    # Kept here and not in the warehouse, so that a day whose run crashes outright is backed off too.
    before = msgspec.json.decode(context.cursor or "{}", type=dict[str, tuple[int, datetime | None]])
    tries, chosen = {}, []
    for record in gaps.wanted(warehouse, settings):
        count, last = tries[record.key] = before.get(record.key, (0, None))
        if record.day not in in_hand and gaps.is_due(record, settings, count, last):
            tries[record.key] = count + 1, calendar.now()
            chosen.append(record)
    newest = [record for record in chosen if record.day == calendar.yesterday()]
    older = [record for record in chosen if record.day != calendar.yesterday()]
    requests = [
        dg.RunRequest(
            asset_selection=feed_asset_keys(mount, feeds), tags=span_tags(span) | {"dagster/priority": str(-place)}
        )
        for place, (span, feeds) in enumerate(gaps.spans(newest) + gaps.spans(older))
    ]
    unseen = islice(_not_green(context.instance, mount, warehouse, partitions, in_hand), _REPORTED_PER_TICK)
    waiting = f"{len(tries)} packages are being loaded, or wait for their next try." if tries else "Nothing is missing."
    return dg.SensorResult(
        requests,
        skip_reason=None if requests else waiting,
        cursor=msgspec.json.encode(tries).decode(),
        asset_events=[event for events in unseen for event in events],
    )


def _not_green(
    instance: dg.DagsterInstance,
    mount: Mount,
    warehouse: Warehouse,
    partitions: dg.PartitionsDefinition,
    in_hand: set[date],
) -> Iterator[list[dg.AssetMaterialization]]:
    """The events of loaded days that this instance has no record of, or shows as failed. The newest come first."""
    days = partitions.get_partition_keys()
    shown = {feed: dict.fromkeys(days) for feed in FEEDS}
    for feed, statuses in shown.items():
        statuses |= instance.get_status_by_partition(mount.key(feed_asset_names(feed)[1]), days, partitions) or {}
    outcomes = {
        None: "Found in the warehouse. No run of this instance loaded it.",
        "FAILED": "Held. The last run for this day failed or was interrupted, and what was held stays loaded.",
    }
    for record in sorted(read_records(warehouse).values(), key=lambda record: record.day, reverse=True):
        if record.revision and record.day not in in_hand and str(record.day) in shown[record.feed]:
            status = shown[record.feed][str(record.day)]
            if outcome := outcomes.get(status and status.value):
                yield day_events(mount, warehouse, record, outcome)


def _refresh_when_settled(context: dg.SensorEvaluationContext, mount: Mount) -> dg.RunRequest | dg.SkipReason:
    history = History(context.instance, mount)
    # Feed data never waits for enrichment, a hunt or another feed's server.
    if any(not history.has_step(run, "raw_answers", "sightings", "other_feeds") for run in history.unfinished()):
        return dg.SkipReason("Loading or publishing is under way.")
    ours = {_REFRESHES: mount.name(Job.PUBLISH.value)}
    last = context.instance.get_run_records(dg.RunsFilter(tags=ours), limit=1)
    handled = (last[0].start_time or last[0].end_time or 0) if last else 0
    newest, again = max(_changes(context.instance, history, mount), default=(0, False))
    if not newest or newest < handled:
        return dg.SkipReason("Nothing has changed since the last publishing.")
    return dg.RunRequest(tags=ours | ({_SECOND_TRY: "true"} if again else {}))


def _changes(instance: dg.DagsterInstance, history: History, mount: Mount) -> Iterator[tuple[float, bool]]:
    """When runs last left something unpublished, and whether that was a failure of publishing itself."""
    for name in _PUBLISHED_FROM:
        event = instance.get_latest_materialization_event(mount.key(name))
        if event and not history.has_step(history.ours(instance.get_run_by_id(event.run_id)), "exports"):
            yield event.timestamp, False
    # A day's failure shows in feed_days, and a run that ends early leaves what it had stored by then.
    ended = dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED])
    stores = [*(f"{feed}_feed" for feed in FEEDS), "raw_answers", "sightings"]
    for record in instance.get_run_records(ended, limit=_FAILURES_PER_TICK, order_by="update_timestamp"):
        run, ours = record.dagster_run, history.ours(record.dagster_run)
        if ours is None or _SECOND_TRY in run.tags:
            continue
        stored = history.has_step(ours, *stores)
        if history.causes(ours) if run.is_failure else stored:
            yield record.end_time or 0, not stored
            return
