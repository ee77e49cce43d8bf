import shutil

import pytest

from ioclake_pipelines.simulator import Simulator
from tests.lake import Lake, ago, indicator
from tests.storage.conftest import s3_home, s3_variables  # noqa: F401

SMALL = {f"budget_{endpoint}": 10 for endpoint in ("file", "url", "domain", "ip")}


@pytest.fixture(scope="session")
def filled_home(once):
    """Two downloaded days, a reject, answers from each endpoint and a suppression. Do not change it."""

    def build(folder):
        with Simulator(per_day=12) as sim:
            sim.no_data_share = 0
            lake = Lake(folder / "lake").configure(sim, **SMALL)
            lake.load(ago(200), [indicator("ours.example"), indicator("old.example"), indicator("[nonsense")])
            lake.suppress("ours.example", "ours")
            done = lake.call("run", "--from", ago(2))
            assert done.returncode == 0, done.stderr
            assert lake.call("enrich", "a.example", "8.8.8.8").returncode == 0

    return once("filled", build) / "lake"


@pytest.fixture
def filled(filled_home, tmp_path):
    """A copy. Its catalog.duckdb reads the original's files until it is published."""
    return Lake(shutil.copytree(filled_home, tmp_path / "lake", ignore=shutil.ignore_patterns("dagster")))
