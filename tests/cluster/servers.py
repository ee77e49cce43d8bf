"""Real servers on loopback, for the system tests."""

import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

from tests.lake import wait_for

BUCKET = "ioclake"
ACCESS_KEY, SECRET_KEY = "dummy-access-key", "dummy-secret-key"


# Below the ports that the system gives to outgoing connections, which could take one before its server starts.
_PORTS = itertools.count(20_000 + 200 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]))


def free_ports(count):
    ports = []
    while len(ports) < count:
        with suppress(OSError), socket.create_server(("127.0.0.1", next(_PORTS))) as server:
            ports.append(server.getsockname()[1])
    return ports


@contextmanager
def running(command, log, **options):
    """A process that writes to the file `log` and is killed at the end."""
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def s3_server(folder, seaweed=True):
    """SeaweedFS where `weed` is on PATH, else moto, with an empty bucket. Yields the variables that lead to it."""
    folder.mkdir(parents=True, exist_ok=True)
    port, *others = free_ports(8)
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    moto = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)]
    command = _seaweed(folder, port, others) if seaweed and shutil.which("weed") else moto
    log = folder / "s3.log"
    try:
        with (
            mock.patch("botocore.auth.get_current_datetime", _real_time),
            running(command, log, cwd=folder, env=os.environ | variables) as process,
        ):
            _make_bucket(variables, process, log)
            yield variables
    finally:
        # SeaweedFS has no flag for where these go.
        for number in others:
            for left in Path("/tmp").glob(f"seaweedfs-*-grpc-{number}.sock"):
                left.unlink()


def _real_time():
    """For signing requests, which SeaweedFS judges by the real clock."""
    return datetime.now(UTC) - timedelta(seconds=float(os.environ.get("TEST_CLOCK_OFFSET", 0)))


def _seaweed(folder, port, others):
    credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    identity = {"name": "tests", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "identities.json").write_text(json.dumps({"identities": [identity]}))
    ports = [
        "s3.port.grpc",
        *(f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")),
    ]
    return [
        *("weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
        *("-master.volumeSizeLimitMB=256", "-volume.max=64", "-volume.minFreeSpace=100MiB"),
        *("-s3", f"-s3.port={port}", "-s3.port.iceberg=0", "-s3.config=identities.json"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        *(f"-{name}={number}" for name, number in zip(ports, others, strict=True)),
    ]


def _make_bucket(variables, process, log):
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    client = boto3.Session(ACCESS_KEY, SECRET_KEY, region_name=variables["AWS_DEFAULT_REGION"]).client(
        "s3", endpoint_url=variables["AWS_ENDPOINT_URL"], config=Config(retries={"total_max_attempts": 1})
    )
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket=BUCKET)
            # SeaweedFS answers before it has anywhere to put data.
            client.put_object(Bucket=BUCKET, Key="ready", Body=b"x" * 4096)
            client.delete_object(Bucket=BUCKET, Key="ready")
        except (BotoCoreError, ClientError):
            time.sleep(0.2)
        else:
            return
    raise RuntimeError(f"The S3 server did not start:\n{log.read_text()[-3000:]}")


@contextmanager
def postgres_server():
    """An empty PostgreSQL. Yields its address."""
    program = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    assert program, "this test needs PostgreSQL's server programs"
    programs, (port,) = Path(program).resolve().parent, free_ports(1)
    # It refuses to run as root, and its own user cannot enter pytest's folders.
    owner = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if owner:
            shutil.chown(folder, "postgres")
        setup = [programs / "initdb", "-D", "data", "-U", "dagster", "--auth=trust", "--no-sync"]
        subprocess.run(setup, cwd=folder, check=True, capture_output=True, **owner)
        command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        with running(command, folder / "log", cwd=folder, **owner) as process:
            try:
                ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
                wait_for(lambda: subprocess.run(ready).returncode == 0)
                yield f"postgresql+psycopg2://dagster@127.0.0.1:{port}/postgres"
            finally:
                process.send_signal(signal.SIGINT)  # which also ends its children
                process.wait(60)


@contextmanager
def redis_server(folder):
    """An empty Redis. Yields its address."""
    assert shutil.which("redis-server"), "this test needs redis-server"
    (port,) = free_ports(1)
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with running(command, folder / "redis.log", cwd=folder):
        wait_for(lambda: "Ready to accept" in (folder / "redis.log").read_text())
        yield f"redis://127.0.0.1:{port}/0"
