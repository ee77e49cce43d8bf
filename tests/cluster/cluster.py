"""A whole cluster on loopback, from the settings in deploy/."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest import mock

import requests

from tests.cluster.servers import BUCKET, postgres_server, redis_server, s3_server
from tests.daemon import ROOT, TOKEN
from tests.lake import Lake, wait_for

_LAUNCH = """
mutation ($parameters: LaunchBackfillParams!) {
  launchPartitionBackfill(backfillParams: $parameters) { __typename }
}
"""


def machine(folder):
    """The variables of a machine that shares no folder with any other."""
    for name in ("dagster", "tmp"):
        (folder / name).mkdir(parents=True)
    shutil.copy(ROOT / "deploy/dagster.yaml", folder / "dagster")
    return {"DAGSTER_HOME": str(folder / "dagster"), "TMPDIR": str(folder / "tmp")}


@contextmanager
def cluster_lake(folder):
    """A warehouse on S3, with this process's environment set for it and for the shared Dagster instance."""
    with ExitStack() as stack:
        variables = stack.enter_context(s3_server(folder / "s3")) | machine(folder / "ui")
        variables["DAGSTER_POSTGRES_URL"] = stack.enter_context(postgres_server())
        variables["DAGSTER_REDIS_URL"] = stack.enter_context(redis_server(folder))
        stack.enter_context(mock.patch.dict(os.environ, variables))
        yield Lake(f"s3://{BUCKET}/lake", log=folder / "ui.log")


@contextmanager
def worker(lake, folder, queues):
    """Yields the worker's process, which leads a group of its own."""
    scripts = Path(sys.executable).parent
    environment = lake.environment | machine(folder) | {"PATH": f"{scripts}:{os.environ['PATH']}"}
    if "enrichment" not in queues:
        environment["IOCLAKE_API_KEY"] = ""
    command = [scripts / "dagster-celery", "worker", "start", "-A", "dagster_celery.app", "-n", folder.name]
    command += ["-y", ROOT / "deploy/celery.yaml", "-q", queues, "--", "--concurrency=1"]
    log = folder / "worker.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, env=environment, cwd=folder, stdout=output, stderr=output, start_new_session=True
        ) as process,
    ):
        try:
            wait_for(lambda: " ready." in log.read_text() or process.poll() is not None, 300)
            assert process.poll() is None, log.read_text()
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def launch_backfill(url, days):
    """What the UI's button sends."""
    assets = [{"path": [name]} for feed in ("hash", "url") for name in (f"raw_{feed}_feed", f"{feed}_listings")]
    parameters = {"assetSelection": assets, "partitionNames": [str(day) for day in days]}
    request = {"query": _LAUNCH, "variables": {"parameters": parameters}}
    answer = requests.post(
        f"{url}/graphql", json=request, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=120
    ).json()
    assert answer == {"data": {"launchPartitionBackfill": {"__typename": "LaunchBackfillSuccess"}}}
