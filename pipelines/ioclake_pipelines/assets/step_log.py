"""How a step tells Dagster, and the command line, what happened."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any

import dagster as dg

from ioclake import calendar
from ioclake.errors import IoclakeError
from ioclake.settings import Settings
from ioclake.storage.engine import Connection
from ioclake.storage.table import Table
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.alerts.webhook import send_once
from ioclake_pipelines.assets.mount import Mount

AWAITED = "only waiting for the service"
"""In the metadata of a failure that needs nobody."""
_HEARTBEAT_SECONDS = 30

Event = dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckResult | dg.MaterializeResult[Any]


class Watcher:
    """Hears of the work as it goes. Dagster's own log is kept either way."""

    def __init__(self) -> None:
        self.failures: list[IoclakeError] = []

    def note(self, message: str) -> None:
        pass

    def failure(self, error: IoclakeError) -> None:
        self.failures.append(error)

    def stage(self, description: str, total: int | None) -> AbstractContextManager[None]:
        return nullcontext()

    def advance(self) -> None:
        """One package, or one request, is done."""


WATCHER: ContextVar[Watcher] = ContextVar("watcher")
"""Set while a command runs steps in its own process."""


class StepLog:
    def __init__(self, context: dg.AssetExecutionContext, mount: Mount) -> None:
        self.context, self.mount = context, mount
        self.failures: list[str] = []
        self.awaited: list[str] = []
        self.damage: list[str] = []
        self._watcher = WATCHER.get(Watcher())
        self._done, self._logged_at = 0, time.monotonic()

    @cached_property
    def settings(self) -> Settings:
        return self.mount.settings(self.context)

    @cached_property
    def warehouse(self) -> Warehouse:
        return self.mount.warehouse(self.context)

    def advance(self) -> None:
        """One package or request is done. The log hears of it now and then, since a silent run is taken for dead."""
        self._watcher.advance()
        self._done += 1
        if time.monotonic() - self._logged_at > _HEARTBEAT_SECONDS:
            self.context.log.info(f"{self._done:,} done so far.")
            self._logged_at = time.monotonic()

    def note(self, message: str) -> None:
        self.context.log.info(message)
        self._watcher.note(message)

    def warn(self, message: str) -> None:
        self.context.log.warning(message)
        self._watcher.note(f"Warning: {message}")

    def fail(self, error: IoclakeError | str) -> None:
        """The step goes on, and fails at its end."""
        self.context.log.error(str(error))
        self._watcher.failure(IoclakeError(error) if isinstance(error, str) else error)
        self.failures.append(str(error))

    def fail_each(self, sentences: Iterable[str]) -> None:
        for sentence in sentences:
            self.fail(sentence)

    def found_damage(self, sentences: Iterable[str]) -> None:
        """Damage that the step worked around. Failing would hold up the later steps, so a person is told instead."""
        found = {f"{calendar.today()} {sentence}": sentence for sentence in sentences}
        for sentence in found.values():
            self.context.log.error(sentence)
            self._watcher.failure(IoclakeError(sentence))
            self.damage.append(sentence)
        if WATCHER.get(None) is None:  # a command tells the webhook at its end
            self.alert(
                partial(
                    send_once, topic="damage", keys=found, message=lambda new: "\n".join(map(found.__getitem__, new))
                )
            )

    def wait(self, message: str) -> None:
        """The data is not there, so the step fails at its end. But nothing is wrong: no alert, and no exit status."""
        self.note(message)
        self.awaited.append(message)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """An expected error ends this block, and the step goes on."""
        try:
            yield
        except IoclakeError as error:
            self.fail(error)
        except OSError as error:
            self.fail(f"The warehouse at {self.settings.home} cannot be written or read: {error}.")

    def alert(self, send: Callable[[Warehouse, Settings], object]) -> None:
        """For alerts that are sent once. One that is not delivered is tried again, so it fails nothing."""
        try:
            send(self.warehouse, self.settings)
        except IoclakeError as error:
            self.warn(str(error))

    def made(self, asset: str, metadata: Mapping[str, Any]) -> Event:
        damage = {"damage": "\n".join(self.damage)} if self.damage else {}
        return dg.MaterializeResult(asset_key=self.mount.key(asset), metadata={**metadata, **damage})

    def made_unless_failed(self, asset: str, metadata: Mapping[str, Any]) -> Event:
        """The figures are shown either way."""
        if self.failures:
            return dg.AssetObservation(self.mount.key(asset), metadata=metadata)
        return self.made(asset, metadata)


@contextmanager
def step_log(context: dg.AssetExecutionContext, mount: Mount) -> Iterator[StepLog]:
    """Turn expected errors into a Dagster failure that is a sentence."""
    step = StepLog(context, mount)
    with step.attempt():
        yield step
    if step.failures or step.awaited:
        metadata = {} if step.failures else {AWAITED: True}
        raise dg.Failure("\n".join(step.failures + step.awaited), metadata, allow_retries=False)


def columns_of(table: Table) -> dict[str, dg.TableSchema]:
    columns = [dg.TableColumn(column.name, column.type, column.comment) for column in table.columns]
    return {"dagster/column_schema": dg.TableSchema(columns)}


def view_schema(connection: Connection, view: str, comments: Mapping[str, str]) -> dg.TableSchema:
    columns = connection.view(view).description
    return dg.TableSchema([dg.TableColumn(name, str(type_), comments.get(name)) for name, type_, *_ in columns])
