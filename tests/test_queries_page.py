"""Every example of docs/queries.md runs, as written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import ioclake
from tests.catalog.test_knowledge import naming
from tests.lake import ago, indicator

PAGE = (Path(__file__).resolve().parents[1] / "docs/queries.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^#+ ([^\n]+)\n(?:(?!^#).)*?^```sql\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
RECIPES = re.findall(r"^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
OLD_CLIENT, READERS = Path(sys.prefix, "duckdb-1.4"), Path(sys.prefix, "readers")


@pytest.fixture
def demo(demo_home):
    """The demo's catalog, under the name that the page uses."""
    Path("ioclake-data").symlink_to(demo_home)
    with duckdb.connect(demo_home / "catalog.duckdb", read_only=True) as connection:
        yield connection


def python(script, *arguments, path=""):
    command = [sys.executable, "-c", script, *arguments]
    paths = os.pathsep.join(filter(None, [str(path), os.environ.get("PYTHONPATH")]))
    return subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, capture_output=True, text=True)


def test_no_example_is_passed_over():
    assert len(EXAMPLES) == PAGE.count("```sql") >= 14
    assert len(RECIPES) == PAGE.count("```python") == 4


@pytest.mark.parametrize("heading", EXAMPLES)
def test_the_example_finds_something(demo, heading):
    assert demo.execute(EXAMPLES[heading]).fetchall()


@pytest.mark.system
@pytest.mark.skipif(not OLD_CLIENT.is_dir(), reason="the DuckDB 1.4 client is not installed")
def test_the_examples_in_an_older_client(demo):
    script = """
import duckdb, sys
assert duckdb.__version__.startswith("1.4.")
connection = duckdb.connect("ioclake-data/catalog.duckdb", read_only=True)
for example in sys.argv[1:]:
    assert connection.execute(example).fetchall(), example
"""
    reports = [f"FROM {kind}_reports LIMIT 3" for kind in ("file", "url", "domain", "ip")]
    done = python(script, *EXAMPLES.values(), *reports, path=OLD_CLIENT)
    assert done.returncode == 0, done.stderr


@pytest.mark.system
@pytest.mark.skipif(not READERS.is_dir(), reason="pandas and polars are not installed")
def test_the_recipes_for_other_tools(demo):
    done = python("import sys\nfor recipe in sys.argv[1:]: exec(recipe, {}); print('\\f')", *RECIPES, path=READERS)
    assert done.returncode == 0, done.stderr
    expected = demo.execute("""
        SELECT
            mode(family) FILTER (active),
            (SELECT '[' || count(*) || ' rows x 3 columns]' FROM exported),
            max(last_seen)::VARCHAR,
            (SELECT '[(' || count(*) || ',)]' FROM active_on(current_date - 7))
        FROM indicators
    """).fetchone()
    for text, output in zip(expected, done.stdout.split("\f")[:-1], strict=True):
        assert text in output


def test_the_weeks_agree_with_single_days(demo):
    weeks = demo.execute(EXAMPLES["Active indicators by week"]).fetchall()
    assert [day.weekday() for day, _ in weeks] == [0] * 12
    for day, count in (weeks[0], weeks[-1]):
        assert demo.execute("SELECT count(*) FROM active_on(?::DATE)", [day]).fetchone() == (count,)


def test_the_first_query_agrees_with_the_brief(demo, demo_home):
    brief = (demo_home / "brief.html").read_text(encoding="utf-8")
    families = demo.execute(re.search(r'ioclake sql "(.*?)"', PAGE, re.DOTALL)[1]).fetchall()
    assert len(families) == 3
    assert all(f"<span>{family}</span><small>{count:,}</small>" in brief for family, count in families)


def test_the_trend(lake):
    def family(name, *hosts):
        return [each for host in hosts for each in naming(name, indicator(f"{host}.example"))]

    lake.load(ago(9), [*family("Fading", "a", "b"), indicator("c.example", revoked=True)])
    lake.load(ago(2), [*family("Fading", "a", "d"), indicator("e.example", labels=["Benign"])])
    lake.publish_views()
    assert lake.rows(EXAMPLES["Which families grew this week"]) == [("Fading", 1, 2, -50)]


@pytest.mark.system
def test_the_notebook_traps_and_their_remedies(lake):
    catalog, count = lake.home / "catalog.duckdb", "SELECT count(*) FROM indicators"
    lake.publish()
    with duckdb.connect(catalog, read_only=True):
        lake.load(ago(1), [indicator("a.example")])
        lake.publish()
        with duckdb.connect(catalog, read_only=True) as again:
            assert again.execute(count).fetchall() == [(0,)]
        assert ioclake.connect(lake.home).execute(count).fetchall() == [(1,)]
    with duckdb.connect(catalog) as writable:
        assert writable.execute(count).fetchall() == [(1,)]
        assert "lock" in python("import duckdb, sys; duckdb.connect(sys.argv[1], read_only=True)", catalog).stderr


def test_the_demos_answers_follow_the_reference(demo):
    assert demo.sql("SELECT DISTINCT api, field, problem FROM answer_drift").fetchall() == []
