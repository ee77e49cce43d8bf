"""`ioclake ui` as a test's child."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import dagster as dg
import requests
from msgspec.structs import replace

from ioclake import calendar
from ioclake.settings import Secret
from ioclake.sources.feeds import FEEDS
from ioclake_pipelines.assets.runs import UNFINISHED
from ioclake_pipelines.feeds.packages import address_fingerprint
from ioclake_pipelines.ui.instance import instance_folder
from tests.cluster.servers import free_ports
from tests.lake import wait_for

ROOT = Path(__file__).parents[1]
SCRIPTS = Path(sys.executable).parent
TOKEN = "a-token-for-tests"


def descendants(pid):
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()
    return [found for child in map(int, children) for found in (child, *descendants(child))]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


def is_idle(instance):
    return not instance.get_runs(dg.RunsFilter(statuses=UNFINISHED))


def dagster(lake, *arguments, variables=None):
    """Run Dagster's own command on the checkout's workspace.yaml."""
    command = [SCRIPTS / "dagster", *arguments, "-w", ROOT / "workspace.yaml"]
    environment = lake.environment | {"DAGSTER_HOME": str(instance_folder(lake.warehouse))} | (variables or {})
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def open_instance(lake):
    return dg.DagsterInstance.from_config(str(instance_folder(lake.warehouse)))


def back_off(lake, but=()):
    """The window's gaps count as just tried, so that the sensor leaves them."""
    for day in set(calendar.between(calendar.window_start(), calendar.yesterday())) - set(but):
        for record in (lake.warehouse.day(feed, day) for feed in FEEDS):
            if not record.revision:
                tried = {"tried_at": calendar.now(), "tried_with": address_fingerprint(lake.settings)}
                lake.warehouse.commit(record.key, replace(record, tries=30, **tried))


def start_ui(lake, port, variables=None):
    """Returns the process once its UI answers, and the link that it printed."""
    started = len(_links(lake))
    with mock.patch.dict(os.environ, variables or {}):
        process = lake.start("ui", "--port", port)

    def answers():
        assert process.poll() is None, lake.log.read_text()
        with suppress(requests.ConnectionError):
            # Until the link is printed, an earlier server may answer on the port.
            return len(_links(lake)) > started and requests.get(f"http://127.0.0.1:{port}/", timeout=60).status_code

    try:
        wait_for(answers, 300)
    except BaseException:
        process.kill()
        raise
    return process, _links(lake)[-1]


def _links(lake):
    return re.findall(r"UI is starting.*(http://\S+)", lake.log.read_text()) if lake.log.exists() else []


def stop_ui(lake, process, ending=signal.SIGTERM):
    """It must stop on the signal, and leave no process behind."""
    family = descendants(process.pid)
    process.send_signal(ending)
    status = process.wait(120)
    left = [pid for pid in family if is_running(pid)]
    for pid in left:
        os.kill(pid, signal.SIGKILL)
    assert (status, left) == (0, []), lake.log.read_text()


@contextmanager
def serving(lake, variables=None):
    """Yields the UI's address. Its token is TOKEN."""
    (port,) = free_ports(1)
    with mock.patch.object(lake, "settings", replace(lake.settings, ui_token=Secret(TOKEN))):
        process, _ = start_ui(lake, port, variables)
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        stop_ui(lake, process)


def example_project(folder, sim):
    """A copy of the example host, and an environment for it in which nothing reports home."""
    project = Path(shutil.copytree(ROOT / "examples/host_project", folder / "project"))
    (project / ".env").write_text(f"IOCLAKE_BASE_URL={sim.url}\nIOCLAKE_FEED_TOKEN={sim.feed_token}\n")
    environment = os.environ | {
        "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": os.pathsep.join([str(project / "src"), *filter(None, [os.environ.get("PYTHONPATH")])]),
        "HOME": str(folder),
        "DAGSTER_HOME": str(project),
        "DAGSTER_GRPC_TIMEOUT_SECONDS": "300",
        "DAGSTER_DG_UPDATE_CHECK_ENABLED": "0",
    }
    return project, environment
