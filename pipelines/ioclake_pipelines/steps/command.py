"""Running steps one after another, as `run`, `import` and `enrich` do."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ioclake import calendar
from ioclake.errors import IoclakeError
from ioclake.settings import Settings
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import Warehouse
from ioclake.text import counted
from ioclake_pipelines.alerts.outbox import send_kept, send_or_keep
from ioclake_pipelines.operations.preflight import check_settings
from ioclake_pipelines.operations.synthetic import warehouse_to_fill
from ioclake_pipelines.publish.gate import bring_up_to_date
from ioclake_pipelines.service.redaction import redact
from ioclake_pipelines.service.transport import ServiceUnusable
from ioclake_pipelines.steps import enriching, fetching, hunting, loading, publishing
from ioclake_pipelines.steps.journal import Journal, Work, keep_journal
from ioclake_pipelines.steps.step import Facts, Level, Listener, Step

_STEPS: dict[str, Callable[[Step], Facts]] = {
    "other_feeds": fetching.other_feeds,
    "sightings": hunting.sightings,
    "catalog": publishing.catalog,
    "exports": publishing.exports,
}
"""Those that take no arguments, by the asset that each makes."""


class Command(Listener):
    """One command. What its steps say goes into its journal, and on to the listener. An error is said only once."""

    def __init__(self, name: str, warehouse: Warehouse, settings: Settings, listener: Listener) -> None:
        self.warehouse, self.settings, self._listener = warehouse, settings, listener
        self.journal = Journal(name, calendar.now())
        self.failures: list[IoclakeError] = []

    def say(self, level: Level, message: str) -> None:
        if level == "error":
            if message in self.journal.failures:
                return
            self.journal.failures.append(message)
        self.journal.lines.append((calendar.now(), level, message))
        self._listener.say(level, message)

    def advance(self) -> None:
        self._listener.advance()

    @property
    def halted(self) -> bool:
        """Nothing more is to be sent to the service."""
        return any(isinstance(error, ServiceUnusable) for error in self.failures)

    def load(self, records: Sequence[DayRecord], *, refetch: bool = False, import_file: str | None = None) -> None:
        days = sorted(((record.feed, record.day) for record in records), key=lambda one: one[1])
        with self._listener.stage(f"Loading {counted(len(days), 'package')}", len(days)):
            self.do(Work("load", days, refetch, import_file))

    def hunt(self) -> None:
        with self._listener.stage("Hunting", None):
            self.do(Work("sightings"))

    def enrich(self, values: Sequence[str] = (), *, disclose: bool = False) -> None:
        """It publishes what was answered, also if some queries failed."""
        with self._listener.stage("Enriching", None):
            self.do(Work("raw_answers", values=list(values)), disclose=disclose)
        self.publish()

    def publish(self) -> None:
        if self.do(Work("catalog")):
            self.do(Work("exports"))

    def do(self, work: Work, *, disclose: bool = False) -> bool:
        """Returns whether it succeeded."""
        if not disclose:  # marked values stay out of the journal, and are not for the UI to send again
            self.journal.work.append(work)
        with self.step() as step:
            if work.step == "load":
                self._load(step, work)
            elif work.step == "raw_answers":
                self._record(step, work, enriching.raw_answers(step, work.values, disclose=disclose))
            else:
                self._record(step, work, _STEPS[work.step](step))
        return not step.failures

    @contextmanager
    def step(self) -> Iterator[Step]:
        """Whatever goes wrong in it is a failure of the command, which goes on."""
        step = Step(self.warehouse, self.settings, self)
        try:
            with step.attempt():
                yield step
        except Exception:  # noqa: BLE001 - it is reported whole, and what is already stored is still published
            step.fail(redact.text(f"A step crashed.\n{traceback.format_exc()}"))
        self.failures += [*step.failures, *map(IoclakeError, step.damage)]

    def _record(self, step: Step, work: Work, facts: Facts) -> None:
        assets = self.journal.failed if step.failures else self.journal.made
        assets[work.step] = facts

    def _load(self, step: Step, work: Work) -> None:
        file = Path(work.import_file) if work.import_file else None
        self.journal.loaded.extend(loading.load_days(step, work.days, refetch=work.refetch, import_file=file))
        for feed in sorted({one.feed for one in self.journal.loaded}):
            self.journal.package_checks[feed] = list(loading.check_packages(step, feed, self.journal.loaded))


@contextmanager
def command(
    name: str, settings: Settings, listener: Listener, *, feeds: bool = False, queries: bool = False
) -> Iterator[Command]:
    """`feeds` and `queries` say which parts of the service will be used. On leaving, the webhook hears of failures."""
    check_settings(settings, feeds=feeds, queries=queries)
    warehouse = warehouse_to_fill(settings) if feeds or queries else Warehouse.create(settings.home)
    running = Command(name, warehouse, settings, listener)
    running.say("info", f"Writing to {warehouse.store.location}")
    bring_up_to_date(warehouse, settings, partial(running.say, "info"))
    try:
        yield running
    except KeyboardInterrupt:
        running.journal.failures.append("The command was interrupted.")
        raise
    finally:
        if running.journal.work:
            with running.step():
                keep_journal(warehouse, running.journal)
    with running.step() as step:
        if running.failures:
            message = "\n".join(["A run from the command line failed.", *running.journal.failures])
            send_or_keep(warehouse, settings, message)
        step.alert(send_kept)
