"""Telling one warehouse's runs from a host's, and from another warehouse's."""

import time
from datetime import date
from functools import cache
from typing import NamedTuple

import dagster as dg

from ioclake.settings import Settings
from ioclake.sources.feeds import FEEDS
from ioclake_pipelines.assets.jobs import days_of
from ioclake_pipelines.assets.mount import MOUNT_TAG, Mount
from ioclake_pipelines.assets.step import AWAITED

UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


class OurRun(NamedTuple):
    run: dg.DagsterRun
    steps: frozenset[str]
    """The keys of our steps in it."""
    shared: bool
    """It has a host's steps too."""


class History:
    """The runs of a Dagster instance that have steps of this mount, whichever job or button launched them."""

    def __init__(self, instance: dg.DagsterInstance, mount: Mount) -> None:
        self._instance, self._mount = instance, mount
        self._steps = cache(self._read_steps)

    def ours(self, run: dg.DagsterRun | None) -> OurRun | None:
        if run is None or run.execution_plan_snapshot_id is None:
            return None
        steps, shared = self._steps(run.execution_plan_snapshot_id)
        return OurRun(run, steps, shared) if steps else None

    def unfinished(self) -> list[OurRun]:
        return list(filter(None, map(self.ours, self._instance.get_runs(dg.RunsFilter(statuses=UNFINISHED)))))

    def has_step(self, run: OurRun | None, *ops: str) -> bool:
        return run is not None and not run.steps.isdisjoint(map(self._mount.op, ops))

    def days_in_hand(self) -> set[date]:
        feeds = [f"{feed}_feed" for feed in FEEDS]
        return {day for one in self.unfinished() if self.has_step(one, *feeds) for day in days_of(one.run)}

    def causes(self, failed: OurRun) -> list[str]:
        """Why a run failed, as far as that is ours and needs a person."""
        run_id, kinds = failed.run.run_id, {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.RUN_FAILURE}
        records = self._instance.get_records_for_run(run_id, of_type=kinds).records
        events = [record.event_log_entry.get_dagster_event() for record in records]
        steps = [event for event in events if event.is_step_failure]
        if not steps:
            return [event.message or "" for event in events]
        causes = []
        for event in steps:
            said, error = event.step_failure_data.user_failure_data, event.step_failure_data.error
            if event.step_key in failed.steps and not (said and AWAITED in said.metadata):
                causes.append((said and said.description) or (error.message if error else "").strip())
        return list(dict.fromkeys(causes))

    def fail_abandoned(self, settings: Settings, *, launched_too: bool = False) -> None:
        """A killed run stays `STARTED`, which holds a place in the queue and keeps the automation waiting.

        `launched_too` is for an instance that serves only us, while nothing that could run a launched run is up.
        """
        for run in self._instance.get_runs(dg.RunsFilter(statuses=UNFINISHED)):
            if launched_too:
                dead = run.status != dg.DagsterRunStatus.QUEUED
            elif run.status == dg.DagsterRunStatus.STARTED and (ours := self.ours(run)) and not ours.shared:
                # Celery goes on calling a dead worker's task started, so only its silence tells.
                dead = self._silence(run) > settings.stall_seconds
            else:
                dead = False
            if dead:
                self._instance.report_run_failed(run, "The process that ran it is gone, or has long been silent.")

    def _silence(self, run: dg.DagsterRun) -> float:
        last = self._instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
        return time.time() - last[0].timestamp if last else 0

    def _read_steps(self, snapshot_id: str) -> tuple[frozenset[str], bool]:
        plan = self._instance.get_execution_plan_snapshot(snapshot_id)
        steps = [step for step in plan.steps if step.key in plan.step_keys_to_execute] if plan else []
        ours = frozenset(step.key for step in steps if (step.tags or {}).get(MOUNT_TAG) == self._mount.tags[MOUNT_TAG])
        return ours, len(ours) < len(steps)
