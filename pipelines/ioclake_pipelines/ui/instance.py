"""The lasting Dagster instance of `ioclake ui`."""

import os
import shutil
from pathlib import Path

import dagster as dg

from ioclake.storage.folder import flush
from ioclake.storage.scratch import Scratch
from ioclake.storage.warehouse import Warehouse, fingerprint

NO_TELEMETRY = {"DAGSTER_DISABLE_TELEMETRY": "1"}
"""Also for an instance whose dagster.yaml is not ours."""
LOCATION = "ioclake"
"""The code location's name, as in workspace.yaml."""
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
