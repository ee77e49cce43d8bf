"""Running a step for Dagster: its words go to the run's log, and its expected errors become one failure."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import dagster as dg

from ioclake import calendar
from ioclake.errors import IoclakeError
from ioclake.storage.table import Table
from ioclake_pipelines.alerts.webhook import send_once
from ioclake_pipelines.assets.mount import Mount
from ioclake_pipelines.publish.gate import bring_up_to_date
from ioclake_pipelines.steps.step import Level, Listener, Step

AWAITED = "only waiting for the service"
"""In the metadata of a failure that needs nobody."""
_HEARTBEAT_SECONDS = 30

Event = dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckResult | dg.MaterializeResult[Any]
StepContext = dg.AssetExecutionContext | dg.OpExecutionContext


class RunLog(Listener):
    def __init__(self, context: StepContext) -> None:
        self._log = context.log
        self._done, self._logged_at = 0, time.monotonic()

    def say(self, level: Level, message: str) -> None:
        getattr(self._log, "info" if level == "debug" else level)(message)

    def advance(self) -> None:
        """The log hears of it now and then, since a silent run is taken for dead."""
        self._done += 1
        if time.monotonic() - self._logged_at > _HEARTBEAT_SECONDS:
            self._log.info(f"{self._done:,} done so far.")
            self._logged_at = time.monotonic()


@contextmanager
def dagster_step(context: StepContext, mount: Mount) -> Iterator[Step]:
    try:
        step = Step(mount.warehouse(context), mount.settings(context), RunLog(context))
        bring_up_to_date(step.warehouse, step.settings, step.note)
    except (IoclakeError, OSError) as error:
        raise dg.Failure(str(error), allow_retries=False) from None
    with step.attempt():
        yield step
    found = {f"{calendar.today()} {sentence}": sentence for sentence in step.damage}
    step.alert(partial(send_once, topic="damage", keys=found, message=lambda new: "\n".join(found[key] for key in new)))
    if step.failures or step.awaited:
        metadata = {} if step.failures else {AWAITED: True}
        raise dg.Failure(
            "\n".join(dict.fromkeys([*map(str, step.failures), *step.awaited])), metadata, allow_retries=False
        )


def columns_of(table: Table) -> dict[str, dg.TableSchema]:
    columns = [dg.TableColumn(column.name, column.type, column.comment) for column in table.columns]
    return {"dagster/column_schema": dg.TableSchema(columns)}
