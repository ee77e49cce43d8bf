"""Dagster's web server and daemon, as two children that end together."""

import fcntl
import os
import signal
import socket
import subprocess
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import dagster as dg

from ioclake.errors import IoclakeError, UsageError
from ioclake.settings import Settings, as_variables
from ioclake.storage.scratch import file_lock
from ioclake_pipelines.assets.instance import fail_abandoned_runs, instance_folder, own_folder
from ioclake_pipelines.assets.resources import Site
from ioclake_pipelines.operations.preflight import check_settings

HOST = "127.0.0.1"
_SECONDS_TO_END = 20
_WORKSPACE = "load_from: [{python_module: {module_name: ioclake_pipelines.definitions, location_name: ioclake}}]\n"


def serve(settings: Settings, port: int, note: Callable[[str], None]) -> None:
    check_settings(settings, feeds=True, queries=True)
    site = Site(settings)
    site.keep_synthetic_apart()
    folder = instance_folder(site.warehouse)
    _check_free(port)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    with ExitStack() as stack:
        try:
            stack.enter_context(file_lock(folder / "ioclake-ui.lock", fcntl.LOCK_EX | fcntl.LOCK_NB, create=True))
        except BlockingIOError:
            raise UsageError(f"`ioclake ui` is already running on {folder}.") from None
        with dg.DagsterInstance.from_config(str(folder)) as instance:
            # Nothing else launches runs in our own instance. Another may have workers that are still busy.
            fail_abandoned_runs(instance, settings, launched_too=folder == own_folder(site.warehouse))
        workspace = folder / "ioclake-workspace.yaml"
        workspace.write_text(_WORKSPACE)
        environment = os.environ | as_variables(settings)
        environment |= {"IOCLAKE_HOME": site.warehouse.store.location, "DAGSTER_HOME": str(folder)}
        environment |= {"DAGSTER_DISABLE_TELEMETRY": "1"}
        common = ["--workspace", str(workspace), "--log-level", "warning", "--code-server-log-level", "error"]
        commands = [
            ["dagster-webserver", "--host", HOST, "--port", str(port), "--dagster-log-level", "warning", *common],
            ["dagster-daemon", "run", *common],
        ]
        children = stack.enter_context(_children(commands, environment))
        note(f"Writing to {site.warehouse.store.location}")
        note(f"Dagster's UI is starting at http://{HOST}:{port}. Ctrl-C ends it.")
        while not stop.wait(0.2):
            for command, child in zip(commands, children, strict=True):
                if child.poll() is not None:
                    raise IoclakeError(f"{command[0]} ended with status {child.returncode}. Its output is above.")


@contextmanager
def _children(commands: list[list[str]], environment: dict[str, str]) -> Iterator[list[subprocess.Popen[bytes]]]:
    scripts = Path(sysconfig.get_path("scripts"))
    children: list[subprocess.Popen[bytes]] = []
    try:
        for program, *arguments in commands:
            # A group each, so that their code servers and runs can be ended with them.
            children.append(subprocess.Popen([scripts / program, *arguments], env=environment, start_new_session=True))
        yield children
    finally:
        for child in children:
            child.terminate()
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(_SECONDS_TO_END)
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()


def _check_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise UsageError(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.") from error
