"""Packages that the release stored are read again, so that nothing it missed stays missed."""

import shutil
from unittest import mock

import pytest

from ioclake.catalog.indicators.outdated import is_outdated, may_miss_restrictions
from ioclake.catalog.indicators.tlp import TLP_2_IDS
from ioclake_pipelines.feeds.reparse import parse_again
from tests.catalog.test_knowledge import naming
from tests.lake import Lake, ago, bundle, indicator

KNOWN = "SELECT value, family, tlp, _labelled_benign(labels) FROM indicators ORDER BY value"


@pytest.fixture
def old(once, release, tmp_path):
    def build(folder):
        objects = [
            indicator("red.example", object_marking_refs=[TLP_2_IDS["red"]]),
            indicator("benign.example", labels=["benign"]),
            *naming("Heron", indicator("[hostname:value = 'host.example']")),
        ]
        (folder / "package.json").write_bytes(bundle(objects))
        lake = Lake(folder / "lake", create=False)
        done = lake.cli("import", folder / "package.json", "--feed", "url", "--date", ago(1), variables=release)
        assert done.returncode == 0, done.stderr

    return Lake(shutil.copytree(once("marked-by-release", build) / "lake", tmp_path / "lake"), create=False)


@pytest.mark.parametrize("first_write", [lambda lake: parse_again(lake.warehouse, lake.settings), Lake.publish])
def test_the_first_publish_reads_them_again(old, first_write):
    assert old.rows(KNOWN) == [("benign.example", None, None, False), ("red.example", None, None, False)]
    assert may_miss_restrictions(old.warehouse, old.settings)
    assert "An earlier ioclake read these" in old.call("lookup", "host.example").stderr
    first_write(old)
    assert old.call("lookup", "host.example").stderr == ""
    assert old.rows(KNOWN) == [
        ("benign.example", None, None, True),
        ("host.example", "Heron", None, False),
        ("red.example", None, "red", False),
    ]
    assert not may_miss_restrictions(old.warehouse, old.settings)
    assert not parse_again(old.warehouse, old.settings)


def test_days_parsed_again_but_not_published_are_still_outdated(old):
    with (
        mock.patch("ioclake_pipelines.publish.indicators.summary_files", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        parse_again(old.warehouse, old.settings)
    assert is_outdated(old.warehouse)
    assert parse_again(old.warehouse, old.settings)
    assert old.rows("SELECT value FROM indicators WHERE tlp = 'red'") == [("red.example",)]


def test_a_day_whose_package_is_gone_keeps_its_marking(old):
    (package,) = (old.home / "raw/feeds").rglob("*.json")
    package.unlink()
    parse_again(old.warehouse, old.settings)
    assert old.rows("SELECT tlp FROM indicators WHERE value = 'red.example'") == [("red",)]
