"""Dagster's web server behind the guard. Its own command takes no middleware, hence the two private imports."""

import os
import signal
import sys

import dagster as dg
import uvicorn
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import WorkspaceFileTarget
from dagster_webserver.app import create_app_from_workspace_process_context

from ioclake.settings import variable
from ioclake_pipelines.ui.guard import Guard


def serve_pages(workspace: str, host: str, port: int, token: str) -> None:
    target = WorkspaceFileTarget([workspace])
    with dg.DagsterInstance.get() as instance:
        instance.optimize_for_webserver(statement_timeout=15_000, pool_recycle=3600, max_overflow=20)  # its defaults
        with WorkspaceProcessContext(instance, target, dg.__version__, code_server_log_level="error") as context:
            app = Guard(create_app_from_workspace_process_context(context), token)
            # No access log, since a request's address may hold the token.
            uvicorn.run(app, host=host, port=port, log_level="warning", access_log=False, timeout_graceful_shutdown=5)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the code server is ended too
    serve_pages(sys.argv[1], sys.argv[2], int(sys.argv[3]), os.environ[variable("ui_token")])
