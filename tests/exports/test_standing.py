"""The exports that IOCLAKE_EXPORTS keeps up to date."""

from datetime import timedelta

import pytest
import typer
from msgspec.structs import replace

from ioclake import calendar
from ioclake.errors import IoclakeError, UsageError
from ioclake.exports import Filters, parse_exports, refresh_exports, stale_exports
from ioclake.exports.standing import _Options
from ioclake.settings import Settings, parse_settings
from ioclake_pipelines.cli.export import app
from tests.exports.consumers import csv_rows
from tests.exports.samples import HASHES
from tests.lake import ago, indicator


def parsed(text):
    return list(parse_exports(parse_settings({"IOCLAKE_EXPORTS": text, "IOCLAKE_EXPORT_DIR": "/x"})).values())


def test_the_setting_names_exports_to_refresh(awkward, tmp_path):
    entries = ("stix,misp zeek, csv", "rpz", "List:SHA256", "urls")
    settings = replace(awkward.settings, exports=entries, export_dir=str(tmp_path))
    assert " ".join(refresh_exports(awkward.warehouse, settings)) == "stix misp zeek csv rpz list:sha256 urls"
    names = {"all.stix.json", "all.misp", "all.intel", "all.csv", "all.rpz", "sha256.txt", "all.urls.txt"}
    assert {path.name for path in tmp_path.iterdir()} == names
    assert (tmp_path / "sha256.txt").read_text() == f"{HASHES[2]}\n"


def test_an_entry_takes_every_option_of_the_command():
    options = typer.main.get_command(app).commands["export"].params
    assert {name for one in options for name in one.opts + one.secondary_opts if name[0] == "-"} == set(
        _Options()._option_string_actions
    )
    rpz, listed, misp = parsed(
        "rpz --related, list --kind url,domain --max-tlp TLP:WHITE --where \"family IN ('a, b', 'csv')\" --out csv;"
        "misp --publish --verdict=malicious --from 2026-01-01 --to 2026-02-01 --state /state/misp"
    )
    assert (rpz.filters.related, str(rpz.out), rpz.publish) == (True, "/x/all.rpz", None)
    assert listed.filters == Filters(["url", "domain"], [], where="family IN ('a, b', 'csv')", max_tlp="clear")
    assert (str(listed.out), str(misp.state), misp.publish) == ("/x/csv", "/state/misp", True)
    assert (misp.filters.verdicts, str(misp.filters.last_day)) == (["malicious"], "2026-02-01")


def test_the_folder_is_in_the_warehouse_unless_that_is_on_s3(tmp_path):
    assert parse_exports(Settings(home="lake", exports=("csv",)))["csv"].out == tmp_path / "lake/exports/all.csv"
    assert parse_exports(Settings(home="s3://bucket/lake")) == {}
    with pytest.raises(UsageError, match="IOCLAKE_EXPORT_DIR"):
        parse_exports(Settings(home="s3://bucket/lake", exports=("csv",)))


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        *[(entry, f"cannot hold '{entry}'") for entry in ("yaml", "list:", "list:hash", "list:md5:sha1")],
        ("rpz --relatd", "--relatd"),
        ("rpz --related, yaml", "yaml"),
        ("rpz --state s", "cannot express a removal"),
        ("csv --from yesterday", "--from"),
        ("csv --where 'a", "no closing quotation"),
        ("stix --related", "would write /x/all.stix.json"),
    ],
)
def test_a_wrong_entry_is_named(entry, message):
    with pytest.raises(UsageError, match=f"IOCLAKE_EXPORTS.*{message}"):
        parsed(f"stix, {entry}")


@pytest.fixture
def two(lake, tmp_path):
    lake.load(ago(1), [indicator("a.example"), indicator("b.example")])
    lake.publish_views()
    return lake.configure(export_dir=str(tmp_path))


def test_changes_add_up_until_the_consumer_takes_the_file(two, tmp_path):
    def refreshed():
        two.publish_views()
        refresh_exports(two.warehouse, two.settings)
        return [(row["value"], row["action"]) for row in csv_rows(tmp_path / "all.csv")]

    two.configure(exports=("csv --state firewall.state",))
    assert refreshed() == refreshed() == [("a.example", "add"), ("b.example", "add")]
    (tmp_path / "all.csv").unlink()
    two.suppress("a.example", "ours")
    assert refreshed() == [("a.example", "remove")]
    two.suppress("b.example", "ours")
    assert refreshed() == [("a.example", "remove"), ("b.example", "remove")]
    (tmp_path / "all.csv").unlink()
    assert refreshed() == []


def test_a_stale_export_shows_and_a_failing_one_holds_up_no_other(two, tmp_path, monkeypatch):
    def stale():
        return " ".join(stale_exports(two.warehouse, two.settings))

    two.configure(exports=("csv", "list"))
    assert stale().count("has not been written") == 2
    refresh_exports(two.warehouse, two.settings)
    assert stale() == ""
    two.suppress("a.example", "ours")
    two.publish_views()
    (tmp_path / "all.csv").unlink()
    (tmp_path / "all.csv").mkdir()
    with pytest.raises(IoclakeError, match="`csv` was not refreshed"):
        refresh_exports(two.warehouse, two.settings)
    assert (tmp_path / "all.txt").read_text() == "b.example\n"
    done = two.call("status")
    assert (done.returncode, "all.csv is stale" in done.stdout, "all.txt" in done.stdout) == (1, True, False)
    (tmp_path / "all.csv").rmdir()
    assert two.call("suppress", "a.example", "--reason", "ours").returncode == 0
    assert stale() == ""
    later = calendar.now() + timedelta(days=2)
    monkeypatch.setattr(calendar, "now", lambda: later)
    assert "may hold values that have expired" in stale()
