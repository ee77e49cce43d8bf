"""The lasting Dagster instance, which the command line and the UI share."""

import os
import shutil
import socket
import time
from pathlib import Path

import dagster as dg

from ioclake.settings import Settings
from ioclake.storage.folder import flush
from ioclake.storage.scratch import Scratch, is_abandoned
from ioclake.storage.warehouse import Warehouse, fingerprint

UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
_HOLDER = "ioclake/holder"
_SETTINGS = Path(__file__).with_name("dagster.yaml")


def own_folder(warehouse: Warehouse) -> Path:
    if warehouse.store.folder:
        return warehouse.store.folder / "dagster"
    state = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser()
    return state / "ioclake" / fingerprint(warehouse.store.location)[:12] / "dagster"


def instance_folder(warehouse: Warehouse) -> Path:
    """DAGSTER_HOME if it is set, but never for the demo. Otherwise ioclake's own, made on first use."""
    if os.environ.get("DAGSTER_HOME") and not warehouse.marker.synthetic:
        folder = Path(os.environ["DAGSTER_HOME"]).expanduser().resolve()
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    folder = own_folder(warehouse)
    if not folder.is_dir():
        # Made aside: Dagster cannot open databases whose set-up was cut short.
        with warehouse.store.lock("dagster"), Scratch(folder.parent / "tmp").folder() as scratch:
            if not folder.is_dir():
                (scratch / "dagster").mkdir()
                flush(Path(shutil.copy(_SETTINGS, scratch / "dagster")))
                with dg.DagsterInstance.from_config(str(scratch / "dagster")) as instance:
                    instance.get_runs_count(), instance.all_asset_keys(), instance.all_instigator_state()
                (scratch / "dagster").rename(folder)
    return folder


def holder_tags(scratch: Path) -> dict[str, str]:
    """Tags for a run in this process, by which others can tell when it has been killed."""
    return {_HOLDER: f"{socket.gethostname()}:{scratch}"}


def unfinished_runs(instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    """Only ioclake's: an instance named by DAGSTER_HOME may serve other projects too."""

    def is_ours(run: dg.DagsterRun) -> bool:
        origin = run.job_code_origin
        return (
            "ioclake_pipelines" in origin.repository_origin.code_pointer.describe() if origin else _HOLDER in run.tags
        )

    return list(filter(is_ours, instance.get_runs(dg.RunsFilter(statuses=UNFINISHED))))


def fail_abandoned_runs(instance: dg.DagsterInstance, settings: Settings, *, launched_too: bool = False) -> None:
    """A killed run stays `STARTED`, which holds a place in the queue and keeps the automation waiting."""
    for run in unfinished_runs(instance):
        host, _, scratch = run.tags.get(_HOLDER, "").partition(":")
        if host == socket.gethostname():
            dead = is_abandoned(Path(scratch))
        elif launched_too:
            dead = run.status != dg.DagsterRunStatus.QUEUED
        else:
            # Celery goes on calling a dead worker's task started, so only its silence tells.
            dead = run.status == dg.DagsterRunStatus.STARTED and _silence(instance, run) > settings.stall_seconds
        if dead:
            instance.report_run_failed(run, "The process that ran it is gone, or has long been silent.")


def _silence(instance: dg.DagsterInstance, run: dg.DagsterRun) -> float:
    last = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
    return time.time() - last[0].timestamp if last else 0
