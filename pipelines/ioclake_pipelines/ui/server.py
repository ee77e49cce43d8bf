"""Dagster's web server and daemon, as two children that end together."""

import fcntl
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import dagster as dg

from ioclake.errors import IoclakeError, UsageError
from ioclake.settings import Settings, as_variables
from ioclake.storage.scratch import file_lock
from ioclake_pipelines.assets.mount import Mount
from ioclake_pipelines.assets.runs import History
from ioclake_pipelines.assets.schedules import ENRICHMENT_TIME
from ioclake_pipelines.operations.preflight import check_settings
from ioclake_pipelines.operations.synthetic import warehouse_to_fill
from ioclake_pipelines.publish.gate import bring_up_to_date
from ioclake_pipelines.ui import supervisor
from ioclake_pipelines.ui.instance import LOCATION, NO_TELEMETRY, instance_folder, own_folder

HOST = "127.0.0.1"
# Dagster fails a run whose process takes a minute to start, as it can on a busy machine.
_PATIENCE = {"DAGSTER_GRPC_TIMEOUT_SECONDS": "300"}
_WEB_SERVER = "ioclake_pipelines.ui.webserver"
_WORKSPACE = {
    "load_from": [{"python_module": {"module_name": "ioclake_pipelines.definitions", "location_name": LOCATION}}]
}


def serve(settings: Settings, port: int, note: Callable[[str], None]) -> None:
    check_settings(settings, feeds=True, queries=True)
    warehouse = bring_up_to_date(warehouse_to_fill(settings), settings, note)
    folder = instance_folder(warehouse)
    stop = threading.Event()
    with ExitStack() as stack:
        try:
            stack.enter_context(file_lock(folder / "ioclake-ui.lock", fcntl.LOCK_EX | fcntl.LOCK_NB, create=True))
        except BlockingIOError:
            raise UsageError(f"`ioclake ui` is already running on {folder}.") from None
        servers_lock = folder / "ioclake-servers.lock"
        with file_lock(servers_lock, create=True):  # the servers of one that was killed may still be ending
            _check_free(port)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: stop.set())
        with dg.DagsterInstance.from_config(str(folder)) as instance:
            # Nothing else launches runs in our own instance. Another may have workers that are still busy.
            History(instance, Mount()).fail_abandoned(settings, launched_too=folder == own_folder(warehouse))
        workspace = folder / "ioclake-workspace.yaml"
        workspace.write_text(json.dumps(_WORKSPACE))
        environment = _PATIENCE | os.environ | as_variables(settings)
        environment |= {"IOCLAKE_HOME": warehouse.store.location, "DAGSTER_HOME": str(folder)}
        token = settings.ui_token.reveal() if settings.ui_token else lasting_token(folder)
        environment |= NO_TELEMETRY | {"IOCLAKE_UI_TOKEN": token}
        daemon = str(Path(sysconfig.get_path("scripts"), "dagster-daemon"))
        commands = {
            "The web server": [sys.executable, "-P", "-m", _WEB_SERVER, str(workspace), HOST, str(port)],
            "The daemon": [daemon, "run", "-w", str(workspace), "--log-level=warning", "--code-server-log-level=error"],
        }
        servers = stack.enter_context(_supervised(commands, environment, servers_lock))
        note(f"Writing to {warehouse.store.location}")
        ending = " (it asks for IOCLAKE_UI_TOKEN)" if settings.ui_token else f"?token={token}"
        note(f"Dagster's UI is starting, and runs until Ctrl-C. Open http://{HOST}:{port}/{ending}")
        note(f"Enrichment runs {ENRICHMENT_TIME}. To enrich now, run `ioclake enrich`.")
        while not stop.wait(0.2):
            if servers.poll() is not None:
                raise IoclakeError("Dagster's servers have ended. Their output is above.")


def lasting_token(folder: Path) -> str:
    """Kept for its user alone, so that the browser's cookie still holds after a restart."""
    path = folder / f"ioclake-ui-{os.getuid()}.token"
    with open(path, "a+", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW, 0o600)) as file:
        status = os.fstat(file.fileno())
        if status.st_uid != os.getuid() or status.st_mode & 0o077:
            raise UsageError(f"Others may know the token in {path}. Delete that file, and a new one is made.")
        file.seek(0)
        if not (token := file.read().strip()):
            file.write(token := secrets.token_urlsafe(32))
    return token


@contextmanager
def _supervised(
    commands: dict[str, list[str]], environment: dict[str, str], lock: Path
) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-I", supervisor.__file__, str(lock), json.dumps(commands)]
    # Leaving closes its standard input, and waits.
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, start_new_session=True) as process:
        yield process


def _check_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise UsageError(f"Port {port} cannot be used ({error.strerror}). Choose another with --port.") from error
