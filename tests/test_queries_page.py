import os
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGE = (ROOT / "docs/queries.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^## ([^\n]+)\n.*?^```sql\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
OLD_CLIENT = ROOT / ".venv/duckdb-1.4"


def test_each_heading_has_one_example():
    assert len(EXAMPLES) == PAGE.count("```sql") == PAGE.count("\n## ") >= 12


@pytest.mark.parametrize("heading", EXAMPLES)
def test_the_example_finds_something(demo_home, heading):
    with duckdb.connect(demo_home / "catalog.duckdb", read_only=True) as connection:
        assert connection.execute(EXAMPLES[heading]).fetchall()


@pytest.mark.skipif(not OLD_CLIENT.is_dir(), reason="the DuckDB 1.4 client is not installed")
def test_the_examples_in_an_older_client(demo_home):
    script = """
import duckdb, sys
assert duckdb.__version__.startswith("1.4.")
connection = duckdb.connect(sys.argv[1], read_only=True)
for example in sys.argv[2:]:
    assert connection.execute(example).fetchall(), example
"""
    reports = [f"FROM {kind}_reports LIMIT 3" for kind in ("file", "url", "domain", "ip")]
    command = [sys.executable, "-c", script, demo_home / "catalog.duckdb", *EXAMPLES.values(), *reports]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(OLD_CLIENT)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_demos_answers_follow_the_reference(demo_home):
    with duckdb.connect(demo_home / "catalog.duckdb", read_only=True) as connection:
        assert connection.sql("SELECT DISTINCT api, field, problem FROM answer_drift").fetchall() == []
