"""The catalog, attached under another name as dbt does."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.clock import python_path
from tests.lake import Lake, ago, comparison, indicator

QUERIES = [
    f"FROM {{}}active_on(DATE '{ago(3)}') ORDER BY ALL",
    f"FROM {{}}active_on(day := '{ago(0)}') ORDER BY ALL",
    "SELECT value, match, active, labels FROM {}lookup('hxxp://A[.]example:80/%78')",
    "SELECT typed, value, match FROM (VALUES (repeat('A', 32)), ('www.b.example'), ('c.example'), ('d.example')) "
    "AS mine (typed), {}lookup(mine.typed) ORDER BY ALL",
]
# The caller's own table must not be taken for the catalog's.
SCRIPT = """
import duckdb, json, sys
connection = duckdb.connect()
connection.execute(f"CREATE TABLE listings (x INT); ATTACH '{sys.argv[1]}' AS intel (READ_ONLY)")
print(json.dumps([connection.execute(query).fetchall() for query in sys.argv[2:]], default=str))
"""


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("attached") / "lake")
    lake.load(ago(4), [indicator(value, labels=["c2"]) for value in ("http://a.example/x", "b.example", "c.example")])
    # Enough values that the one listed again is superseded, and its layer is not rewritten.
    lake.load(ago(4), [indicator(f"{number:064}") for number in range(100)], "hash")
    lake.publish()
    lake.load(ago(2), [indicator("b.example"), indicator(f"[{comparison('a' * 32)} OR {comparison('b' * 64)}]")])
    lake.suppress("c.example", "ours")
    lake.publish()
    assert lake.rows("FROM _superseded_rows")
    return lake


@pytest.mark.parametrize(
    "client", [None, pytest.param(Path(sys.prefix, "duckdb-1.4"), marks=pytest.mark.system)], ids=["current", "1.4"]
)
def test_the_public_macros_answer_as_they_do_in_memory(filled, client):
    if client and not client.is_dir():
        pytest.skip("DuckDB 1.4 is not installed; `make` installs it")
    command = [sys.executable, "-c", SCRIPT, filled.home / "catalog.duckdb", *(q.format("intel.") for q in QUERIES)]
    output = subprocess.check_output(command, env=os.environ | python_path(client))
    expected = [filled.rows(query.format("")) for query in QUERIES]
    assert [len(rows) for rows in expected] == [103, 104, 1, 3]
    assert json.loads(output) == json.loads(json.dumps(expected, default=str))
