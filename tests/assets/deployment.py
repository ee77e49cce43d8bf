"""A lake's definitions on an instance, with ticks and runs made by the test as the daemon would make them."""

import os
import shutil
from contextlib import contextmanager
from datetime import UTC, datetime, time
from functools import cache
from tempfile import TemporaryDirectory
from unittest import mock

import dagster as dg
from msgspec.structs import replace

from ioclake import calendar
from ioclake.sources.feeds import FEEDS
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines import build_definitions
from ioclake_pipelines.assets import jobs
from ioclake_pipelines.feeds.stix import READER_VERSION
from ioclake_pipelines.ui.instance import instance_folder
from tests.lake import ago

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@cache
def _empty_instance():
    """Making Dagster's databases takes a second, and copying them no time."""
    folder = TemporaryDirectory()
    instance_folder(Warehouse.create(folder.name))
    return folder


def new_instance(lake):
    folder = shutil.copytree(f"{_empty_instance().name}/dagster", lake.home / "dagster", dirs_exist_ok=True)
    return dg.DagsterInstance.from_config(str(folder))


class Deployment:
    def __init__(self, lake, *hosts, **arguments):
        self.lake, self.instance, self.cursors = lake, new_instance(lake), {}
        with self._environment():
            self.definitions = dg.Definitions.merge(build_definitions(**arguments), dg.Definitions(), *hosts)
        self.cursors = {one.name: "0" for one in self.definitions.sensors if one.name.endswith("alert_on_failure")}
        self._shared = {"instance": self.instance, "repository_def": self.definitions.get_repository_def()}

    @contextmanager
    def _environment(self):
        with mock.patch.dict(os.environ, self.lake.environment):
            yield

    def schedule(self, name, hour):
        moment = datetime.combine(calendar.today(), time(hour), UTC)
        resources = self.definitions.resources
        with (
            self._environment(),
            dg.build_schedule_context(scheduled_execution_time=moment, resources=resources, **self._shared) as context,
        ):
            return self.definitions.resolve_schedule_def(name).evaluate_tick(context).run_requests

    def sense(self, name):
        cursor, resources = self.cursors.get(name), self.definitions.resources
        with (
            self._environment(),
            dg.build_sensor_context(cursor=cursor, resources=resources, **self._shared) as context,
        ):
            tick = self.definitions.resolve_sensor_def(name).evaluate_tick(context)
        self.cursors[name] = tick.cursor
        for event in tick.asset_events:
            self.instance.report_runless_asset_event(event)
        return tick.run_requests

    def execute(self, job, tags=None, *, assets=None, checks=None, ops=None):
        job = self.definitions.resolve_job_def(job)
        if assets is not None or checks is not None:
            job = job.get_subset(
                asset_selection={dg.AssetKey(key) for key in assets or ()}, asset_check_selection=checks
            )
        with self._environment():
            return job.execute_in_process(
                QUIET | {"ops": ops or {}}, instance=self.instance, tags=tags, raise_on_error=False
            )

    def start(self, job, tags=None):
        """A run that stays under way."""
        with self._environment():
            job = self.definitions.resolve_job_def(job)
            return self.instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED, tags=tags)

    def load(self, *ages, job="load_feeds", **options):
        return self.execute(job, jobs.span_tags([ago(age) for age in ages]), **options)


def hold(lake, ages, feeds=FEEDS):
    """Mark days as loaded, which is all that the automation looks at."""
    for age in ages:
        for feed in feeds:
            record = lake.warehouse.day(feed, ago(age))
            record = replace(record, revision="held", downloaded=True, reader_version=READER_VERSION)
            lake.warehouse.commit(record.key, record)


def checks(result):
    return {(one.asset_key.path[-1], one.check_name): one for one in result.get_asset_check_evaluations()}


def made(result):
    """The metadata of each asset and day that a run materialized."""
    found = [event.step_materialization_data.materialization for event in result.get_asset_materialization_events()]
    return {(one.asset_key.path[-1], one.partition): plain(one.metadata) for one in found}


def observed(result):
    found = [event.asset_observation_data.asset_observation for event in result.get_asset_observation_events()]
    return {one.asset_key.path[-1]: plain(one.metadata) for one in found}


def plain(metadata):
    return {name: value.value for name, value in metadata.items()}


def cause(result):
    return "\n".join(event.step_failure_data.error.message for event in result.get_step_failure_events())
