"""Running the jobs in this process, as the commands do. The runs show in the UI."""

import logging
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from sqlalchemy.exc import OperationalError

from ioclake.errors import IoclakeError
from ioclake.settings import Settings, as_variables, variable
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.alerts.webhook import send_alert
from ioclake_pipelines.assets.assembly import assemble
from ioclake_pipelines.assets.instance import NO_TELEMETRY, credit_runs_to_location, instance_folder
from ioclake_pipelines.assets.jobs import Job, keys_of, span_tags
from ioclake_pipelines.assets.mount import SERVICE, WAREHOUSE, WEBHOOK, Mount
from ioclake_pipelines.assets.resources import ServiceResource, WarehouseResource, WebhookResource
from ioclake_pipelines.assets.runs import History, holder_tags
from ioclake_pipelines.assets.step_log import WATCHER, Watcher
from ioclake_pipelines.feeds import gaps
from ioclake_pipelines.operations.preflight import check_settings
from ioclake_pipelines.operations.synthetic import warehouse_to_fill
from ioclake_pipelines.service.transport import ServiceUnusable

_MOUNT = Mount()


class Runs:
    def __init__(
        self, warehouse: Warehouse, settings: Settings, watcher: Watcher, instance: dg.DagsterInstance, scratch: Path
    ) -> None:
        self.warehouse, self.settings, self.watcher = warehouse, settings, watcher
        self._instance, self._tags = instance, holder_tags(scratch)
        self._first_day = gaps.first_day(warehouse)
        self._resources = _resources(settings)
        self._definitions = self._assemble()

    @property
    def halted(self) -> bool:
        """Nothing more is to be sent to the service."""
        return any(isinstance(error, ServiceUnusable) for error in self.watcher.failures)

    def load(self, records: Sequence[DayRecord], **config: Any) -> None:
        if (oldest := min(record.day for record in records)) < self._first_day:
            self._first_day = oldest
            self._definitions = self._assemble()
        with self.watcher.stage(f"Loading {counted(len(records), 'package')}", len(records)):
            for span, feeds in gaps.spans(records):
                steps = {f"{feed}_feed": {"config": config} for feed in feeds}
                self._execute(Job.LOAD, steps, span_tags(span), keys_of(_MOUNT, feeds))
                if self.halted:
                    break

    def publish(self) -> None:
        self._execute(Job.PUBLISH)

    def hunt(self) -> None:
        with self.watcher.stage("Hunting", None):
            self._execute(Job.HUNT)

    def enrich(self, values: Sequence[str] = ()) -> None:
        with self.watcher.stage("Enriching", None):
            done = self._execute(Job.ENRICH, {"raw_answers": {"config": {"values": list(values)}}})
        if not done:
            self.publish()

    def _assemble(self) -> dg.Definitions:
        seconds = self.settings.heal_seconds
        return assemble(_MOUNT, self._resources, self._first_day, heal_seconds=seconds, with_today=True)

    def _execute(
        self,
        job: Job,
        steps: dict[str, Any] | None = None,
        tags: dict[str, str] | None = None,
        assets: list[dg.AssetKey] | None = None,
    ) -> bool:
        result = self._definitions.resolve_job_def(job.value).execute_in_process(
            run_config={"ops": steps or {}, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            instance=self._instance,
            tags=self._tags | (tags or {}),
            asset_selection=assets,
            raise_on_error=False,
        )
        failed_steps = result.get_step_failure_events()
        for event in failed_steps:
            failure = event.step_failure_data
            if failure.error and failure.error.cls_name in ("DagsterExecutionInterruptedError", "KeyboardInterrupt"):
                raise KeyboardInterrupt
            if failure.error and not failure.user_failure_data:  # the steps report expected errors themselves
                self.watcher.failure(IoclakeError(f"Step {event.step_key} crashed.\n{failure.error.to_string()}"))
        if not result.success and not failed_steps:
            self.watcher.failure(IoclakeError(f"Dagster run {result.run_id} did not finish."))
        return result.success


@contextmanager
def runs_in_process(
    settings: Settings, watcher: Watcher, *, feeds: bool = False, queries: bool = False
) -> Iterator[Runs]:
    """`feeds` and `queries` say which parts of the service will be used. On leaving, the webhook hears of failures."""
    check_settings(settings, feeds=feeds, queries=queries)
    warehouse = warehouse_to_fill(settings) if feeds or queries else Warehouse.create(settings.home)
    watcher.note(f"Writing to {warehouse.store.location}")
    logging.getLogger("dagster").setLevel(logging.CRITICAL)
    os.environ.update(NO_TELEMETRY)
    token = WATCHER.set(watcher)
    try:
        with (
            dg.DagsterInstance.from_config(str(instance_folder(warehouse))) as instance,
            warehouse.store.scratch.folder() as scratch,
        ):
            credit_runs_to_location(instance)
            History(instance, _MOUNT).fail_abandoned(settings)
            yield Runs(warehouse, settings, watcher, instance, scratch)
    except (sqlite3.OperationalError, OperationalError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise IoclakeError(
            f"Dagster cannot record the run ({cause}). Check its database and the free disk space, then run again."
        ) from error
    finally:
        WATCHER.reset(token)
    if watcher.failures:
        send_alert(settings, "\n".join(["A run from the command line failed.", *map(str, watcher.failures)]))


def _resources(settings: Settings) -> dict[str, dg.ResourceDefinition]:
    """With exactly these settings. Hardcoded, since Dagster stores a configured resource's fields with each run."""
    variables = as_variables(settings)
    service = ServiceResource(**{name: variables.pop(variable(name)) for name in ServiceResource.model_fields})
    webhook = WebhookResource(webhook_url=variables.pop(variable("webhook_url")))
    resources = {
        WAREHOUSE: WarehouseResource(home=settings.home, variables=variables),
        SERVICE: service,
        WEBHOOK: webhook,
    }
    return {key: dg.ResourceDefinition.hardcoded_resource(resource) for key, resource in resources.items()}
