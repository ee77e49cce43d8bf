"""`ioclake ui` as a test's child."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import dagster as dg
import requests

from ioclake_pipelines.assets.runs import UNFINISHED
from ioclake_pipelines.ui.instance import instance_folder
from tests.cluster.servers import free_ports
from tests.lake import wait_for

ROOT = Path(__file__).parents[1]
SCRIPTS = Path(sys.executable).parent
_STARTING = "UI is starting"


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


def wait_for_ui(lake, process, port):
    def answers():
        assert process.poll() is None, lake.log.read_text()
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/server_info", timeout=60).ok

    wait_for(answers, 300)


@contextmanager
def serving(lake, ending=signal.SIGTERM, port=None, variables=None):
    """Yields the UI's address. At the end it must stop on the signal, and leave no process behind."""
    port = port or free_ports(1)[0]
    started = lake.log.read_text().count(_STARTING) if lake.log.exists() else 0
    with mock.patch.dict(os.environ, variables or {}):
        process = lake.start("ui", "--port", port)
    try:
        # Until then, an earlier server may answer on the port.
        wait_for(lambda: process.poll() is not None or lake.log.read_text().count(_STARTING) > started, 300)
        wait_for_ui(lake, process, port)
        yield f"http://127.0.0.1:{port}"
    finally:
        family = descendants(process.pid)
        process.send_signal(ending)
        status = process.wait(120)
        left = [pid for pid in family if is_running(pid)]
        for pid in left:
            os.kill(pid, signal.SIGKILL)
    assert (status, left) == (0, []), lake.log.read_text()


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
