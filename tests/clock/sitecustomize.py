"""Moves this process's clocks by TEST_CLOCK_OFFSET seconds. Python runs a file of this name when it starts."""

import os
import sys
import time
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace


def move_python(offset):
    # time_machine imports pytest if it can, which would cost every child process a tenth of a second.
    pytest = sys.modules.setdefault("pytest", None)
    import time_machine

    if pytest is None:
        del sys.modules["pytest"]
    time_machine.travel(time.time() + offset).start()
    time.time()  # it ticks from the first reading


def move_duckdb(offset):
    import duckdb

    parsed = {}

    def with_clock(connection):
        seconds = os.environ.get("TEST_CLOCK_OFFSET", offset)
        if seconds not in parsed:
            # A temporary macro goes before the built-in function of that name, and is stored in no file.
            parsed[seconds] = connection.extract_statements(
                f"CREATE TEMP MACRO now() AS system.main.now() + to_seconds({seconds});"
                "CREATE TEMP MACRO current_date() AS now()::DATE"
            )
        for statement in parsed[seconds]:
            connection.execute(statement)
        return connection

    def moved(connect):
        return lambda *arguments, **options: with_clock(connect(*arguments, **options))

    duckdb.connect = moved(duckdb.connect)
    duckdb.DuckDBPyConnection.cursor = moved(duckdb.DuckDBPyConnection.cursor)


def spare_grpc(offset):
    """Dagster's servers talk gRPC, whose deadlines are made in Python and judged by the real clock, in C."""
    if any("dagster" in Path(word).name or word.endswith(".webserver") for word in sys.orig_argv[:4]):
        from grpc import _channel, _server
        from grpc.aio import _utils

        real = SimpleNamespace(**vars(time) | {"time": lambda: time.time() - offset})
        _channel.time = _server.time = _utils.time = real


def spare_signatures(offset):
    """A real S3 server refuses a request that is signed with another time than its own."""
    if "AWS_ENDPOINT_URL" in os.environ:
        import botocore.auth

        signed_at = botocore.auth.get_current_datetime
        botocore.auth.get_current_datetime = lambda: signed_at() - timedelta(seconds=offset)


for move in (move_python, move_duckdb, spare_grpc, spare_signatures):
    move(float(os.environ["TEST_CLOCK_OFFSET"]))
