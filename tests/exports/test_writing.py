"""Where exports go, and how they replace what was there."""

import os

import pytest

from ioclake.errors import IoclakeError
from ioclake.exports import FORMATS
from ioclake.storage.atomic_write import atomic_write
from tests.exports.samples import HASHES
from tests.lake import ago, indicator


def content(path):
    return {inner.name: content(inner) for inner in path.iterdir()} if path.is_dir() else path.read_bytes()


@pytest.mark.parametrize("format", FORMATS)
def test_two_exports_are_the_same_bytes(awkward, write, format):
    assert content(write(awkward, format, to="one").path) == content(write(awkward, format, to="new/two").path)


def test_a_failure_leaves_the_earlier_file(tmp_path):
    out = tmp_path / "out"
    out.write_text("earlier")
    with pytest.raises(IoclakeError, match="out cannot be written: No space left"), atomic_write(out) as file:
        file.write("half")
        file.flush()
        raise OSError(28, "No space left on device")
    assert content(tmp_path) == {"out": b"earlier"}


def test_what_a_killed_export_left_goes_but_a_running_ones_work_stays(tmp_path):
    (tmp_path / ".ioclake-staging-dead").mkdir()
    (tmp_path / ".ioclake-staging-dead" / "out").write_text("half")
    with atomic_write(tmp_path / "one") as one, atomic_write(tmp_path / "two") as two:
        one.write("1")
        two.write("2")
    assert content(tmp_path) == {"one": b"1", "two": b"2"}


def test_permissions_are_the_usual_ones_or_the_earlier_files(awkward, write, tmp_path):
    (tmp_path / "usual").touch()
    out = write(awkward, "list").path
    for path in (out, *write(awkward, "misp", to="feed").path.iterdir()):
        assert path.stat().st_mode == (tmp_path / "usual").stat().st_mode
    out.chmod(0o640)
    assert write(awkward, "list").path.stat().st_mode & 0o777 == 0o640


def test_a_link_stays_a_link(awkward, write, tmp_path):
    (tmp_path / "out").symlink_to("target")
    assert write(awkward, "list").path.is_symlink()
    assert HASHES[0] in (tmp_path / "target").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("yaml --out x", 2, "no export format 'yaml'"),
        ("list --out x --kind hash", 2, "no kind 'hash'"),
        ("list --out x --verdict bad", 2, "no verdict 'bad'"),
        ("list --out x --from 2026-02-02 --to 2026-02-01", 2, "is after the last"),
        ("list --out x --max-tlp purple", 2, "no TLP 'purple'"),
        ("list --out x --where nothing=1", 2, "condition does not run"),
        ("list --out x --where value::INTEGER>1", 2, "condition does not run"),
        ("list --out x --where true;SELECT(1)", 2, "not one SQL condition"),
        ("list --out x --state s", 2, "cannot express a removal"),
        ("rpz --out x --state s", 2, "cannot express a removal"),
        ("rpz --out x --kind url", 2, "holds no url"),
        ("csv --out x --state x", 2, "cannot hold the state"),
        ("csv --out x --state .", 2, "cannot hold the state"),
        ("csv --out x --no-publish", 2, "Only the misp format"),
        ("list --out .", 2, "is a folder"),
        ("list --out pipe", 2, "not a regular file"),
        ("list --out -", 2, "needs a path"),
        ("list --out s3://bucket/list.txt", 2, "needs a path"),
        ("misp --out file", 2, "a MISP feed is a folder"),
        ("list --out file/x", 1, "file is not a folder"),
    ],
)
def test_a_mistake_gets_a_sentence(awkward, tmp_path, arguments, status, message):
    (tmp_path / "file").touch()
    os.mkfifo(tmp_path / "pipe")
    done = awkward.call("export", *arguments.split())
    assert done.returncode == status
    assert message in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "pipe"]


def test_a_damaged_table_stops_the_export(lake, tmp_path):
    lake.load(ago(1), [indicator("a.example")])
    lake.publish_views()
    table = lake.home / lake.warehouse.published()["_summary_layers"][0]
    table.chmod(0o644)
    table.write_bytes(table.read_bytes().replace(b"a.example", b"b.example", 1))
    done = lake.call("export", "list", "--out", "out")
    assert (done.returncode, table.name in done.stderr, (tmp_path / "out").exists()) == (1, True, False)


def test_a_missing_record_of_suppressions_stops_the_export(lake, tmp_path):
    lake.load(ago(1), [indicator("ours.example")])
    lake.suppress("ours.example", "ours")
    lake.publish_views()
    (lake.home / "commits/manifest.json").unlink()
    done = lake.call("export", "list", "--out", "out")
    assert (done.returncode, "commits/manifest.json" in done.stderr) == (1, True)
    assert not (tmp_path / "out").exists()
