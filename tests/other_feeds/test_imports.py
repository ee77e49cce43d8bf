import json
import shutil
import zipfile
from unittest import mock

import pytest

from ioclake.errors import UsageError
from ioclake_pipelines.feeds.other import days
from ioclake_pipelines.operations.health import assess
from ioclake_pipelines.operations.status import read_status
from ioclake_pipelines.other_feeds import deleting
from ioclake_pipelines.other_feeds.imports import import_file, keep, offered
from tests.lake import Lake, ago, bundle, indicator
from tests.other_feeds.steps import active, declare, fetch, hosts, raw, stored

REPORT = """first_seen,indicator,malware,reference
2020-01-02,hxxp://bad-example[.]com/a.exe,Emotet,https://blog.example.org/1
2020-01-03,93.184.216.34,Qakbot,https://blog.example.org/2
"""


def saved(folder, name, text):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def holding(lake, text):
    """The warehouse's files that hold the text, in their name or in their rows."""
    import duckdb

    found = [path for path in lake.home.rglob("*") if path.is_file() and text in str(path.relative_to(lake.home))]
    for path in lake.home.rglob("*.parquet"):
        if text in str(duckdb.read_parquet(str(path)).select("COLUMNS(*)::VARCHAR").fetchall()):
            found.append(path)
    return found


def test_a_report_from_its_import_to_its_removal(tmp_path):
    lake = Lake(tmp_path / "lake", create=False).configure(exports=("list:url",))
    report = saved(tmp_path, "report.csv", REPORT)
    dry = lake.call("import", report, "--feed", "acme", "--dry-run", "--format", "json")
    assert [(row["value"], row["family"]) for row in json.loads(dry.stdout)] == [
        ("http://bad-example.com/a.exe", "Emotet"),
        ("93.184.216.34", "Qakbot"),
    ]
    assert lake.call("import", saved(tmp_path, "empty.txt", "# nothing\n"), "--feed", "acme").returncode == 2
    assert not lake.home.exists()

    done = lake.call("import", report, "--feed", "acme")
    assert done.returncode == 0, done.stderr
    assert all(said in done.stderr for said in ("2 listings", "TLP:AMBER", "not exported", "not sent"))
    assert lake.rows("SELECT active, tlp, feeds FROM indicators") == [(True, "amber", ["acme"])] * 2
    assert lake.rows("SELECT reason FROM withheld") == [("feed",)] * 2
    (export,) = (path for path in (lake.home / "exports").iterdir() if not path.name.startswith("."))
    assert "bad-example" not in export.read_text()

    assert lake.call("feed", "acme", "--export", "--tlp", "TLP:GREEN").returncode == 0
    assert "bad-example" in export.read_text()
    rows = {row["feed"]: row for row in json.loads(lake.call("feed", "--format", "json").stdout)}
    assert list(rows) == ["hash", "url", "acme"]
    assert [rows["acme"][name] for name in ("state", "tlp", "listed", "only_here")] == ["imported", "green", 2, 2]

    log = saved(tmp_path, "proxy.log", "2026-01-01T00:00:00Z 10.0.0.1 93.184.216.34\n")
    assert lake.call("hunt", log, "--record").returncode == 0
    unconfirmed = lake.call("feed", "acme", "--remove")
    assert (unconfirmed.returncode, stored(lake, "acme")) == (2, 2)
    assert "1 raw file and 2 listings" in unconfirmed.stderr
    assert lake.call("feed", "acme", "--remove", "--yes").returncode == 0
    assert "bad-example" not in export.read_text()
    assert holding(lake, "bad-example") == holding(lake, "feed=acme") == []
    assert lake.rows("SELECT value FROM sightings") == [("93.184.216.34",)]
    assert lake.call("verify").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("feed url --remove --yes", "the service's feeds"),
        ("feed hash --tlp red", "the service's feeds"),
        ("feed typo --export", "no feed 'typo'"),
        ("feed typo --remove --yes", "no feed 'typo'"),
        ("feed ../x --url https://lists.example/", "cannot be called"),
        ("feed a_list --url https://lists.example/", "share their secrets"),
        ("feed a-list --taxii https://lists.example/", "is fetched with --url"),
        ("feed new --taxii https://lists.example/ --rolling", "polled with --url"),
        ("feed a-list --every 6", "no interval"),
        ("feed a-list --remove --export", "stand alone"),
        ("import report.csv --feed url", "a feed of its own"),
        ("import report.csv --feed acme --replace", "no --replace"),
        ("import report.csv --feed acme --date 2999-01-01", "in the future"),
        ("import report.csv --feed acme --column nowhere", "nowhere"),
    ],
)
def test_wrong_usage_is_refused_and_leaves_nothing(lake, tmp_path, arguments, said):
    saved(tmp_path, "report.csv", REPORT)
    declare(lake, "a-list", "https://lists.example/")
    before = raw(lake)
    done = lake.call(*arguments.split())
    assert (done.returncode, raw(lake)) == (2, before)
    assert said in done.stderr


def test_a_value_that_a_file_names_twice_is_listed_once_with_its_strictest_marking(lake, tmp_path):
    rows = "value,tlp,tags\nbad-example.com,red,one\nBAD-example.com,green,two\nother-example.com,,\n"
    with offered(lake.settings, saved(tmp_path, "twice.csv", rows), "acme") as read:
        assert sorted(read.rows(["value", "tlp", "labels"])) == [
            ("bad-example.com", "red", ["one", "two"]),
            ("other-example.com", None, []),
        ]


def test_imports_add_up_and_one_is_undone_by_itself(lake, tmp_path):
    first, second = (saved(tmp_path, f"{name}.txt", f"{name}.bad-example.com\n") for name in ("first", "second"))
    with zipfile.ZipFile(tmp_path / "third.zip", "w") as archive:
        archive.writestr("url_20200101.json", bundle([indicator("third.bad-example.com")]))
    kept = [
        import_file(lake.warehouse, lake.settings, path, "acme") for path in (first, second, tmp_path / "third.zip")
    ]
    import_file(lake.warehouse, lake.settings, first, "acme", ago(1))
    assert len(active(lake)) == 3

    with pytest.raises(UsageError, match=kept[0].id):
        deleting.undo_import(lake.warehouse, lake.settings, "acme", "first.txt")
    assert lake.call("feed", "acme", "--undo", "second.txt").returncode == 0
    assert active(lake) == {"first.bad-example.com", "third.bad-example.com"}
    assert holding(lake, "second.bad") == []
    assert lake.call("feed", "acme", "--undo", kept[1].id).returncode == 1


def test_repeating_an_interrupted_import_finishes_it(lake, tmp_path):
    report = saved(tmp_path, "report.csv", REPORT)
    with mock.patch.object(days, "parse_packages", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        import_file(lake.warehouse, lake.settings, report, "acme")
    before = raw(lake)
    assert not import_file(lake.warehouse, lake.settings, report, "acme").new
    assert (len(active(lake)), stored(lake, "acme"), raw(lake)) == (2, 2, before)


def test_an_import_under_a_day_of_the_service_is_finished_by_repeating_it_and_can_be_undone(lake, tmp_path):
    objects = [indicator("https://bad-example.com/")]
    lake.load(ago(1), objects)  # stored, but not published
    day = ["--feed", "url", "--date", ago(1)]
    assert lake.call("import", saved(tmp_path, "same.json", bundle(objects)), *day).returncode == 0
    assert lake.rows("SELECT count(*) FROM indicators") == [(1,)]
    refusal = lake.call("import", saved(tmp_path, "other.json", bundle([])), *day).stderr
    assert 0 < refusal.index("feed of its own") < refusal.index("--replace")

    (one,) = deleting.imports_of(lake.warehouse, "url")
    deleting.undo_import(lake.warehouse, lake.settings, "url", one.id)
    assert active(lake) == set()


def test_raw_alone_gives_every_feed_again(lake, site, tmp_path):
    two = saved(tmp_path, "two.csv", "old_host,new_host\nfirst.bad-example.com,second.bad-example.com\n")
    with offered(lake.settings, two, "acme", columns=["new_host"]) as read:
        keep(lake.warehouse, lake.settings, read, lifetime_days=7)
    declare(lake, "list", f"{site.url}/list", tlp="clear", export=True)
    for start in (0, 1):
        site.pages["/list"] = "\n".join(hosts(3, start))
        fetch(lake, "list")
    assert active(lake) == {*hosts(3, 1), "second.bad-example.com"}

    copy = Lake(tmp_path / "copy", create=False)
    shutil.copytree(lake.home / "raw", copy.home / "raw")
    assert copy.call("rebuild").returncode == 0
    for view in ("feeds", "listings", "indicators"):
        assert copy.rows(f"FROM {view} ORDER BY ALL") == lake.rows(f"FROM {view} ORDER BY ALL")
    assert fetch(copy, "list").notes[-1].endswith("0 new or changed, 0 gone.")


def test_status_tells_of_a_marking_that_was_never_defined(lake, tmp_path):
    marked = indicator("bad-example.com", object_marking_refs=["marking-definition--1"])
    import_file(lake.warehouse, lake.settings, saved(tmp_path, "marked.json", bundle([marked])), "acme")
    assert "not yet published: acme" in " ".join(one.text for one in assess(lake.warehouse, lake.settings).reasons)
    active(lake)
    assert "acme uses 1 marking that it never defined" in " ".join(read_status(lake.warehouse, lake.settings).warnings)


def test_a_table_beside_stix_is_named_since_it_is_not_read(lake, tmp_path):
    (tmp_path / "sent").mkdir()
    saved(tmp_path / "sent", "report.csv", REPORT)
    saved(tmp_path / "sent", "bundle.json", json.dumps({"objects": [indicator("a.example")]}))
    with offered(lake.settings, tmp_path / "sent", "acme") as file:
        assert file.reading.warnings == ["Read only the STIX. Import any other file by itself: report.csv."]
