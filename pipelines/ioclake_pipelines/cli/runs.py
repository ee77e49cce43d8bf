"""Running the Dagster assets from the command line, in this process."""

import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

import dagster as dg
import typer
from sqlalchemy.exc import OperationalError

from ioclake import calendar
from ioclake.errors import IoclakeError
from ioclake.settings import Settings
from ioclake.sources.feeds import Feed
from ioclake.storage.day_records import DayRecord
from ioclake.text import counted
from ioclake_pipelines.assets import jobs
from ioclake_pipelines.assets.assembly import build_definitions
from ioclake_pipelines.assets.instance import fail_abandoned_runs, holder_tags, instance_folder
from ioclake_pipelines.assets.resources import Site, Watcher
from ioclake_pipelines.cli.console import note, progress_bar
from ioclake_pipelines.feeds import gaps
from ioclake_pipelines.operations.alerts import send_alert
from ioclake_pipelines.operations.preflight import check_settings
from ioclake_pipelines.service.transport import ServiceUnusable


class Terminal(Watcher):
    def __init__(self) -> None:
        self.failures: list[IoclakeError] = []
        self._advance: Callable[[], None] = lambda: None

    @property
    def halted(self) -> bool:
        return any(isinstance(error, ServiceUnusable) for error in self.failures)

    def note(self, message: str) -> None:
        note(message)

    def failure(self, error: IoclakeError) -> None:
        if str(error) not in map(str, self.failures):
            note(f"Error: {error}")
            self.failures.append(error)

    def advance(self) -> None:
        self._advance()

    @contextmanager
    def bar(self, description: str, total: int | None) -> Iterator[None]:
        with progress_bar() as progress:
            task = progress.add_task(description, total=total)
            self._advance = lambda: progress.advance(task)
            yield
            self._advance = lambda: None
            if total is None:
                progress.update(task, total=1, completed=1)


class Runs:
    def __init__(self, site: Site, terminal: Terminal, instance: dg.DagsterInstance, scratch: Path, day: date | None):
        self.site, self.terminal, self._instance, self._tags = site, terminal, instance, holder_tags(scratch)
        first_day = min(gaps.first_day(site.warehouse), calendar.window_start(), day or date.max)
        self._definitions = build_definitions(site, first_day, with_today=True)

    def load(self, records: Sequence[DayRecord], **config: Any) -> None:
        with self.terminal.bar(f"Loading {counted(len(records), 'package')}", len(records)):
            for span, feeds in gaps.spans(records):
                self._load(span, feeds, config)
                if self.terminal.halted:
                    break

    def publish(self) -> None:
        self._execute(jobs.PUBLISH.name)

    def enrich(self, values: Sequence[str] = ()) -> None:
        with self.terminal.bar("Enriching", None):
            done = self._execute(jobs.ENRICH.name, {"raw_answers": {"config": {"values": list(values)}}})
        if not done:
            self.publish()

    def _load(self, span: list[date], feeds: set[Feed], config: dict[str, Any]) -> None:
        steps = {f"{feed}_feed": {"config": config} for feed in feeds}
        self._execute(jobs.LOAD.name, steps, jobs.span_tags(span), jobs.keys_of(feeds))

    def _execute(
        self,
        job: str,
        steps: dict[str, Any] | None = None,
        tags: dict[str, str] | None = None,
        assets: list[dg.AssetKey] | None = None,
    ) -> bool:
        result = self._definitions.resolve_job_def(job).execute_in_process(
            run_config={"ops": steps or {}, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            instance=self._instance,
            tags=self._tags | (tags or {}),
            asset_selection=assets,
            raise_on_error=False,
        )
        for event in result.get_step_failure_events():
            failure = event.step_failure_data
            if failure.error and failure.error.cls_name in ("DagsterExecutionInterruptedError", "KeyboardInterrupt"):
                raise KeyboardInterrupt
            if failure.error and not failure.user_failure_data:  # the steps report expected errors themselves
                self.terminal.failure(IoclakeError(f"Step {event.step_key} crashed.\n{failure.error.to_string()}"))
        if not result.success and not self.terminal.failures:
            self.terminal.failure(IoclakeError(f"Dagster run {result.run_id} did not finish."))
        return result.success


@contextmanager
def _own_storage_errors() -> Iterator[None]:
    try:
        yield
    except (sqlite3.OperationalError, OperationalError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise IoclakeError(
            f"Dagster cannot record the run ({cause}). Check its database and the free disk space, then run again."
        ) from error


@contextmanager
def dagster_runs(
    settings: Settings, *, feeds: bool = False, queries: bool = False, day: date | None = None
) -> Iterator[Runs]:
    """Runs that show in the UI. On leaving, the webhook hears of any failure, and it becomes the exit status."""
    check_settings(settings, feeds=feeds, queries=queries)
    terminal = Terminal()
    site = Site(settings, terminal)
    if feeds or queries:
        site.keep_synthetic_apart()
    warehouse = site.warehouse
    note(f"Writing to {warehouse.store.location}")
    logging.getLogger("dagster").setLevel(logging.CRITICAL)
    with (
        _own_storage_errors(),
        dg.DagsterInstance.from_config(str(instance_folder(warehouse))) as instance,
        warehouse.store.scratch.folder() as scratch,
    ):
        fail_abandoned_runs(instance, settings)
        yield Runs(site, terminal, instance, scratch, day)
    if terminal.failures:
        send_alert(settings, "\n".join(["A run from the command line failed.", *map(str, terminal.failures)]))
        raise typer.Exit(max(error.exit_status for error in terminal.failures))
