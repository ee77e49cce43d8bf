"""What worked against each release still works, and the warehouse that it wrote opens whole."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from ioclake_pipelines.simulator import Simulator
from tests.lake import Lake, ago, bundle, indicator

URL = "http://imported.example/a?b=1"
MACROS = (f"lookup('{URL}')", "lookup('hxxp://imported[.]example/a?c=2')", f"active_on(DATE '{ago(1)}')")


def surface(lake, *arguments, variables=None):
    command = [sys.executable, Path(__file__).with_name("surface.py"), *arguments]
    done = subprocess.run(command, env=lake.environment | (variables or {}), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module", params=["0.1.0", "0.2.0"])
def version(request):
    return request.param


@pytest.fixture(scope="module")
def release(releases, version):
    return releases(version)


@pytest.fixture(scope="module")
def written(once, release, version):
    """A folder with the release's `lake`, and the `rows.json` that the release reads from it."""

    def build(folder):
        lake, package = Lake(folder / "lake", create=False), folder / "old.json"
        revoked = indicator("revoked.example", revoked=True)
        package.write_bytes(bundle([indicator(URL), indicator("203.0.113.7"), revoked, indicator("[broken")]))
        with Simulator(per_day=12) as sim:
            lake.configure(sim, budget_file=8, budget_url=8, budget_domain=8, budget_ip=8)
            for command in (
                ["import", package, "--feed", "url", "--date", ago(5)],
                ["run", "--from", ago(2)],
                ["suppress", "203.0.113.7", "--reason", "ours"],
            ):
                done = lake.cli(*command, variables=release)
                assert done.returncode == 0, done.stderr
        (folder / "rows.json").write_text(json.dumps(surface(lake, "rows", *MACROS, variables=release)))

    return once(f"promises-{version}", build)


def assert_same_rows(today, then, but=()):
    for name, table in then.items():
        assert today[name]["columns"][: len(table["columns"])] == table["columns"], name
        kept = [place for place, (column, _) in enumerate(table["columns"]) if column not in but]
        now, before = (Counter(tuple(row[i] for i in kept) for row in one["rows"]) for one in (today[name], table))
        assert now == before, name


def test_every_public_view_gives_the_same_rows_before_and_after_a_write(written, tmp_path):
    then = json.loads((written / "rows.json").read_text())
    assert {name for name, table in then.items() if not table["rows"]} <= {
        "answer_drift",
        "listing_malware",
        "sightings",
        "watches",
        "watched",
        "related",
    }
    assert_same_rows(surface(Lake(written / "lake", create=False), "rows", *MACROS), then)
    lake = Lake(shutil.copytree(written / "lake", tmp_path / "lake"), create=False)
    done = lake.call("rebuild")
    assert done.returncode == 0, done.stderr
    # Today's reader finds more of these, in the vendor's own properties.
    assert_same_rows(surface(lake, "rows", *MACROS), then, but=("labels", "family", "family_source"))


def test_every_command_flag_setting_and_dagster_name_is_still_there(tmp_path, release):
    then = surface(Lake(tmp_path / "then", create=False), "names", variables=release)
    today = surface(Lake(tmp_path / "today", create=False), "names")
    assert then.pop("file") != today.pop("file")
    for kind, names in then.items():
        assert names, kind
        assert set(names) - set(today[kind]) == set(), kind
