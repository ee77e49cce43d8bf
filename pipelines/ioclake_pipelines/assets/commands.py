"""Showing in Dagster what commands have done: each journal becomes a run of the job `command`."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import msgspec
from pydantic import Field

from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.assets.checks import evaluation
from ioclake_pipelines.assets.feeds import day_events
from ioclake_pipelines.assets.jobs import ENRICHMENT_QUEUE, Job, feed_asset_names
from ioclake_pipelines.assets.mount import SERVICE, WEBHOOK, Mount
from ioclake_pipelines.assets.step import dagster_step
from ioclake_pipelines.feeds.records import read_record
from ioclake_pipelines.steps.command import Command
from ioclake_pipelines.steps.journal import KEPT, Journal, journal_keys, read_journal

# A tick has a minute, and each run takes a process.
_EVENTS_PER_TICK = 200
_LONGEST_BACKLOG = 20

AssetEvent = dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckEvaluation


class CommandConfig(dg.Config):
    journal: str = Field(description="The command's record in the warehouse. The sensor show_commands gives it.")


def build_job(mount: Mount) -> dg.JobDefinition:
    @dg.op(
        name=mount.op("ioclake_command"),
        required_resource_keys=mount.resource_keys(SERVICE, WEBHOOK),
        out=dg.Out(dg.Nothing),
    )
    def ioclake_command(context: dg.OpExecutionContext, config: CommandConfig) -> None:
        with dagster_step(context, mount) as step:
            if not (journal := read_journal(step.warehouse, config.journal)):
                step.fail(f"The warehouse keeps the last {KEPT} commands, and this is none of them.")
            elif context.run.parent_run_id:
                again = Command(journal.command, step.warehouse, step.settings, step.listener)
                for work in journal.work:
                    if not (work.step == "raw_answers" and again.halted):
                        again.do(work)
                for event in _events(mount, step.warehouse, again.journal):
                    context.instance.report_runless_asset_event(event)
                step.failures += again.failures
            else:
                for moment, level, message in journal.lines:
                    step.listener.say(level, f"{moment:%Y-%m-%d %H:%M:%S} UTC  {message}")
                if journal.failures:
                    raise dg.Failure("\n".join(journal.failures), allow_retries=False)

    @dg.job(
        name=mount.name(Job.COMMAND.value),
        description="The log of a command such as `ioclake run`. Executing the run again does its steps again.",
        executor_def=dg.in_process_executor,
        tags=ENRICHMENT_QUEUE,
    )
    def command() -> None:
        ioclake_command()

    return command


def show_commands(context: dg.SensorEvaluationContext, mount: Mount) -> dg.SensorResult:
    """The assets' events come from here and not from the runs, which may overtake each other."""
    warehouse = mount.warehouse(context)
    keys = journal_keys(warehouse)[-_LONGEST_BACKLOG:]
    # Not merely the last one seen: a long command's key sorts before those of short ones that ended earlier.
    seen = msgspec.json.decode(context.cursor or "[]", type=set[str]).intersection(keys)
    requests, events = [], list[Any]()
    for key in keys:
        if key in seen or len(events) >= _EVENTS_PER_TICK:
            continue
        seen.add(key)
        if journal := read_journal(warehouse, key):
            config = {"ops": {mount.op("ioclake_command"): {"config": {"journal": key}}}}
            tags = {"ioclake/command": journal.command, "ioclake/started": f"{journal.started:%Y-%m-%d %H:%M:%S} UTC"}
            requests.append(dg.RunRequest(key, config, tags))
            events += _events(mount, warehouse, journal)
    return dg.SensorResult(
        requests,
        skip_reason=None if requests else "No command has ended since the last look.",
        cursor=msgspec.json.encode(sorted(seen)).decode(),
        asset_events=events,
    )


def _events(mount: Mount, warehouse: Warehouse, journal: Journal) -> Iterator[AssetEvent]:
    for one in journal.loaded:
        yield from day_events(mount, warehouse, read_record(warehouse, one.feed, one.day), one.outcome)
    for feed, checks in journal.package_checks.items():
        yield from (evaluation(mount.key(feed_asset_names(feed)[1]), check) for check in checks)
    for kind, assets in (dg.AssetMaterialization, journal.made), (dg.AssetObservation, journal.failed):
        for asset, facts in assets.items():
            yield kind(mount.key(asset), description=f"By `ioclake {journal.command}`.", metadata=facts)
