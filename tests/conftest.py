import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from benchmarks.release import NotInHistory, install_release
from ioclake.storage.scratch import file_lock
from tests import clock

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

clock.start()
# A shell's background job ignores Ctrl-C, and so would every process that a test starts in order to interrupt it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# No test may pick up the developer's own service, warehouse or Dagster instance.
for name in [name for name in os.environ if name.startswith(("IOCLAKE_", "DAGSTER_", "AWS_"))]:
    del os.environ[name]
os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "DAGSTER_DISABLE_TELEMETRY": "1"}
# Waiting for the disk shows only in a power cut. Child processes still do, and test_faults.py checks the order.
os.fsync = lambda descriptor: None

# These take the longest, so they start first, and no worker is left alone with one at the end.
FIRST = ("tests/ui/", "tests/cluster/", "tests/test_queries_page", "tests/publish/", "tests/assets/", "tests/release/")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [*map(item.nodeid.startswith, FIRST), True].index(True))
    for item in items:
        if "releases" in item.fixturenames:
            item.add_marker("system")


@pytest.fixture(autouse=True)
def _away_from_any_dotenv(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def lake(tmp_path, once):
    """An empty warehouse. The views that every warehouse stores first, such as the protected names, are made once."""
    from ioclake.catalog.views import derive_views
    from ioclake.storage.derive import publish
    from tests.lake import Lake

    def build(folder):
        empty = Lake(folder / "lake")
        publish(empty.warehouse, lambda draft: derive_views(draft, empty.settings))

    return Lake(shutil.copytree(once("empty", build) / "lake", tmp_path / "lake"))


@pytest.fixture
def sim():
    from ioclake_pipelines.simulator import Simulator

    with Simulator(per_day=12) as simulator:
        simulator.no_data_share = 0
        yield simulator


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the third-party samples in ../shared are absent")
    return folder


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """`once(name, build)` gives a folder that `build(folder)` has filled, once for all test processes."""
    base = tmp_path_factory.getbasetemp()

    def built(name, build):
        folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / f"once-{name}"
        folder.mkdir(exist_ok=True)
        with file_lock(folder):
            if not (done := folder.with_suffix(".done")).exists():
                build(folder)
                done.touch()
        return folder

    return built


@pytest.fixture(scope="session")
def releases(once):
    """`lake.cli(..., variables=releases("0.2.0"))` runs that release in a child process."""

    def variables(version):
        try:
            return install_release(once(version, lambda folder: install_release(folder, version)), version)
        except NotInHistory as error:
            pytest.skip(str(error))

    return variables


@pytest.fixture(scope="session")
def release(releases):
    return releases("0.1.0")


@pytest.fixture(scope="session")
def demo_home(once):
    """The warehouse that `ioclake demo` makes, built once for all test processes. Do not change it."""
    from tests.lake import COMMAND

    def build(folder):
        done = subprocess.run([*COMMAND, "demo"], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        (folder / "output.txt").write_text(done.stderr + done.stdout)

    return once("demo", build) / "ioclake-demo"
