"""What the daemon does as things change. All of it is on by default, and looks only at this warehouse's runs."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime
from itertools import islice
from typing import Any

import dagster as dg
import msgspec

from ioclake import calendar
from ioclake.sources.feeds import FEEDS
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.alerts.webhook import send_alert
from ioclake_pipelines.assets.feeds import day_events
from ioclake_pipelines.assets.jobs import Job, Jobs, feed_asset_names, keys_of, span_tags
from ioclake_pipelines.assets.mount import WEBHOOK, Mount
from ioclake_pipelines.assets.runs import History, is_a_commands
from ioclake_pipelines.feeds import gaps
from ioclake_pipelines.feeds.records import read_records
from ioclake_pipelines.operations.health import alert_health

_ON = dg.DefaultSensorStatus.RUNNING
_PUBLISHED_FROM = [
    *(feed_asset_names(feed)[1] for feed in FEEDS),
    "indicators",
    "sightings",
    "raw_answers",
    "reports",
    "catalog",
]
# A tick has a minute.
_REPORTED_PER_TICK = 200
_FAILURES_PER_TICK = 25
_SECOND_TRY = "ioclake/second_try"


def build_sensors(mount: Mount, jobs: Jobs, heal_seconds: int) -> list[dg.SensorDefinition]:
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
        "days again, and shows days that were loaded without this Dagster instance.",
        job=jobs[Job.LOAD],
    )
    def heal_gaps(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        return _heal_gaps(context, mount)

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
        health = alert_health(mount.warehouse(context), mount.settings(context), busy=True)
        return dg.SkipReason(" ".join(reason.text for reason in health.reasons) or "No person is needed.")

    def alert_on_failure(context: dg.RunStatusSensorContext, **_resources: object) -> None:
        if is_a_commands(context.dagster_run):  # a command tells the webhook itself
            return
        history = History(context.instance, mount)
        if (ours := history.ours(context.dagster_run)) and (causes := history.causes(ours)):
            send_alert(mount.settings(context), "\n".join([f"Run {ours.run.run_id[:8]} failed.", *causes]))

    on_failure = dg.RunStatusSensorDefinition(
        mount.name("alert_on_failure"),
        dg.DagsterRunStatus.FAILURE,
        alert_on_failure,
        description="Tells the webhook of each failed run, but not of a day that the service has yet to publish.",
        default_status=_ON,
        required_resource_keys=mount.resource_keys(WEBHOOK),
    )
    return [heal_gaps, refresh_when_settled, alert_on_expiry, on_failure]


def _heal_gaps(context: dg.SensorEvaluationContext, mount: Mount) -> dg.SensorResult:
    warehouse, settings, history = mount.warehouse(context), mount.settings(context), History(context.instance, mount)
    history.fail_abandoned(settings)
    in_hand = history.days_in_hand()
    # Kept here and not in the warehouse, so that a day whose run crashes outright is backed off too.
    before = msgspec.json.decode(context.cursor or "{}", type=dict[str, tuple[int, datetime | None]])
    tries, due = {}, []
    for record in gaps.wanted(warehouse, settings):
        count, last = tries[record.key] = before.get(record.key, (0, None))
        if record.day not in in_hand and gaps.is_due(record, settings, count, last):
            tries[record.key] = count + 1, calendar.now()
            due.append(record)
    newest = [record for record in due if record.day == calendar.yesterday()]
    older = [record for record in due if record.day != calendar.yesterday()]
    requests = [
        dg.RunRequest(asset_selection=keys_of(mount, feeds), tags=span_tags(span) | {"dagster/priority": str(-place)})
        for place, (span, feeds) in enumerate(gaps.spans(newest) + gaps.spans(older))
    ]
    unseen = islice(_unseen_days(context.instance, mount, warehouse, in_hand), _REPORTED_PER_TICK)
    waiting = f"{len(tries)} packages are being loaded, or wait for their next try." if tries else "Nothing is missing."
    return dg.SensorResult(
        requests,
        skip_reason=None if requests else waiting,
        cursor=msgspec.json.encode(tries).decode(),
        asset_events=[event for events in unseen for event in events],
    )


def _unseen_days(
    instance: dg.DagsterInstance, mount: Mount, warehouse: Warehouse, in_hand: set[date]
) -> Iterator[list[dg.AssetMaterialization]]:
    """The events of loaded days that this instance has no record of, the newest first."""
    seen = {feed: instance.get_materialized_partitions(mount.key(feed_asset_names(feed)[1])) for feed in FEEDS}
    for record in sorted(read_records(warehouse).values(), key=lambda record: record.day, reverse=True):
        if record.revision and record.day not in in_hand and str(record.day) not in seen[record.feed]:
            yield day_events(mount, warehouse, record, "Found in the warehouse. No run of this instance loaded it.")


def _refresh_when_settled(context: dg.SensorEvaluationContext, mount: Mount) -> dg.RunRequest | dg.SkipReason:
    history = History(context.instance, mount)
    # Feed data never waits for enrichment, or for a hunt.
    if any(not history.has_step(run, "raw_answers", "sightings") for run in history.unfinished()):
        return dg.SkipReason("Loading or publishing is under way.")
    handled = 0.0
    with suppress(ValueError):  # the release's cursor is no number
        handled = float(context.cursor or 0)
    newest, again = max(_changes(context.instance, history, mount), default=(0, False))
    if newest <= handled:
        return dg.SkipReason("Nothing has changed since the last publishing.")
    context.update_cursor(repr(newest))
    return dg.RunRequest(tags={_SECOND_TRY: "true"} if again else {})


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
