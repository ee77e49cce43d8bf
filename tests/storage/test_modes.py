import os
from pathlib import Path

import pytest

from ioclake.storage.engine import new_connection
from ioclake_pipelines.publish.inspection import open_to_others
from tests.lake import Lake


@pytest.fixture(autouse=True)
def _usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("made_before", [False, True])
def test_a_new_warehouse_is_its_owners_and_groups(tmp_path, made_before):
    if made_before:
        (tmp_path / "lake").mkdir()
    (lake := Lake(tmp_path / "lake")).suppress("a.example", "ours")
    modes = {path.stat().st_mode & 0o777 for path in (lake.home, *lake.home.rglob("*")) if path.parent.name != "locks"}
    assert (modes, open_to_others(lake.warehouse)) == ({0o750, 0o640}, [])


def test_an_existing_warehouse_stays_open_and_status_says_so(lake):
    for path in (lake.home, lake.home / "raw"):
        path.chmod(0o755)
    lake.suppress("a.example", "ours")
    assert {path.stat().st_mode & 0o777 for path in lake.home.glob("raw/suppressions/*")} == {0o644}
    assert "chmod o-rwx" in lake.call("status").stdout


def test_scratch_and_spill_are_their_owners(lake):
    ((spill,),) = new_connection().sql("SELECT current_setting('temp_directory')").fetchall()
    with lake.warehouse.store.scratch.folder() as folder:
        assert {path.stat().st_mode & 0o777 for path in (folder, Path(spill).parent)} == {0o700}
