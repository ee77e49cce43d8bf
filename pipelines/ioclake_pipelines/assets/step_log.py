"""How a step tells Dagster, and the command line, what happened."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from ioclake.errors import IoclakeError
from ioclake.storage.table import Table
from ioclake_pipelines.assets.resources import Site

_HEARTBEAT_SECONDS = 30


class StepLog:
    def __init__(self, context: dg.AssetExecutionContext, site: Site) -> None:
        self._log, self._watcher = context.log, site.watcher
        self.failures: list[str] = []
        self._done, self._logged_at = 0, time.monotonic()

    def advance(self) -> None:
        """One package or request is done. The log hears of it now and then, since a silent run is taken for dead."""
        self._watcher.advance()
        self._done += 1
        if time.monotonic() - self._logged_at > _HEARTBEAT_SECONDS:
            self._log.info(f"{self._done:,} done so far.")
            self._logged_at = time.monotonic()

    def note(self, message: str) -> None:
        self._log.info(message)
        self._watcher.note(message)

    def warn(self, message: str) -> None:
        self._log.warning(message)
        self._watcher.note(f"Warning: {message}")

    def fail(self, error: IoclakeError | str) -> None:
        """The step goes on, and fails at its end."""
        self._log.error(str(error))
        self._watcher.failure(IoclakeError(error) if isinstance(error, str) else error)
        self.failures.append(str(error))


@contextmanager
def step_log(context: dg.AssetExecutionContext, site: Site) -> Iterator[StepLog]:
    """Turn expected errors into a Dagster failure that is a sentence."""
    step = StepLog(context, site)
    try:
        yield step
    except IoclakeError as error:
        step.fail(error)
    except OSError as error:
        step.fail(f"The warehouse at {site.settings.home} cannot be written or read: {error}.")
    if step.failures:
        raise dg.Failure("\n".join(step.failures), allow_retries=False)


def columns_of(table: Table) -> dict[str, dg.TableSchema]:
    columns = [dg.TableColumn(column.name, column.type, column.comment) for column in table.columns]
    return {"dagster/column_schema": dg.TableSchema(columns)}
