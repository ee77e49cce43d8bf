"""A person's SQL condition over `indicators`, as in `watch --where` and `export --where`.

A watch runs in every reader's connection, so a condition sees one row and nothing else: no table, file or setting.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import duckdb

from ioclake.errors import UsageError
from ioclake.storage.engine import Connection, literal, new_connection

MAX_LENGTH = 20_000
_EXAMPLE = "value ILIKE '%acme%' OR family = 'Emotet'"
# A subquery has no rowid, and no database by which a column could be named: a reader has its own.
_ROW = "(FROM no_rows) AS indicators"
_NOT_OF_THE_ROW = {
    "SUBQUERY": "a subquery",
    "PARAMETER": "a parameter",
    "POSITIONAL_REFERENCE": "a column by its number",
    "STAR": "a subquery, * or COLUMNS",
}
# These read the session. Functions that have an effect are volatile, and TRY refuses those.
_OF_THE_SESSION = {"current_setting", "getenv", "getvariable", "json_serialize_plan"}


def checked_condition(connection: Connection, text: str) -> str:
    """The condition in brackets, to follow WHERE in a query of `indicators`. Raises UsageError.

    The connection must have that view. No row is read, so the condition may yet fail on one: see `condition_error`.
    """
    with condition_checker(connection) as check:
        return check(text)


@contextmanager
def condition_checker(connection: Connection) -> Iterator[Callable[[str], str]]:
    """`checked_condition`, for many conditions."""
    columns = ", ".join(f'"{name}" {type_}' for name, type_, *_ in connection.view("indicators").description)
    # Not in the caller's connection: here there is no macro to call and no file to read.
    with new_connection() as sandbox:
        sandbox.execute("SET enable_external_access = false; SET autoload_known_extensions = false")
        sandbox.execute(f"CREATE TABLE no_rows ({columns})")
        yield partial(_checked, sandbox)


def _checked(sandbox: Connection, text: str) -> str:
    if not text.strip():
        raise UsageError(f"The condition is empty. Write one such as {_EXAMPLE}.")
    if len(text) > MAX_LENGTH:
        raise UsageError(f"The condition has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
    if "\0" in text or text != text.encode(errors="replace").decode():
        raise UsageError("The condition holds bytes that are not text. Type it again.")
    condition = f"({text}\n)"  # the line break ends a comment
    # Bare, `a) OR (b` does not parse. In brackets, `a; DROP ...` and `a UNION ...` do not.
    _check_syntax(sandbox, text)
    _check_syntax(sandbox, condition)
    try:
        sandbox.execute(f"FROM {_ROW} WHERE {condition}").fetchall()
        (type_,) = sandbox.sql(f"SELECT TRY({condition}) FROM {_ROW}").types
    except duckdb.Error as error:
        raise condition_error(error) from None
    if str(type_) != "BOOLEAN":
        raise UsageError(f"The condition gives {type_}, not true or false. Write one such as {_EXAMPLE}.")
    return condition


def condition_error(error: duckdb.Error) -> UsageError:
    """For a condition that DuckDB refuses, or that fails on some row, as `value::INTEGER > 0` does."""
    cause = " ".join(str(error).partition("\n\nLINE")[0].split())[:300]
    if "TRY can not be used" in cause:
        cause = "it calls a function whose result changes from call to call, or that reads more than the row"
    return UsageError(f"The condition does not run ({cause}). `ioclake sql 'DESCRIBE indicators'` lists the columns.")


def _check_syntax(sandbox: Connection, condition: str) -> None:
    """Have DuckDB's own parser read a query with this condition, and look at each node."""
    query = literal(f"SELECT 1 WHERE {condition}")
    ((serialized,),) = sandbox.execute(f"SELECT json_serialize_sql({query}, skip_null := true)").fetchall()
    try:
        tree = json.loads(serialized, object_hook=_checked_node)
    except RecursionError:
        raise UsageError("The condition is nested too deeply. For many values, use IN (...).") from None
    if tree["error"]:
        cause = tree["error_message"][:200] if tree["error_type"] == "parser" else "it holds another statement"
        raise UsageError(f"That is not one SQL condition ({cause}). Write only what follows WHERE, such as {_EXAMPLE}.")


def _checked_node(node: dict[str, Any]) -> dict[str, Any]:
    name = node.get("function_name", "").lower()
    if used := f"{name}()" if name in _OF_THE_SESSION else _NOT_OF_THE_ROW.get(node.get("class", "")):
        raise UsageError(f"A condition sees one row of indicators and nothing else, so it cannot use {used}.")
    return node
