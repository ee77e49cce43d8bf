"""`ioclake run` and `ioclake import`."""

import json
import socket
import subprocess

import pytest

from ioclake.observables.kinds import normalise
from ioclake.settings import Secret
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.feeds import gaps, packages
from ioclake_pipelines.simulator import zipped
from tests.lake import COMMAND, Lake, ago, bundle, indicator


def statuses(lake, since):
    rows = lake.rows("SELECT feed, feed_date, status FROM feed_days WHERE feed_date >= ?", since)
    return {(feed, day): status for feed, day, status in rows}


def test_a_run_loads_and_enriches_and_a_second_asks_for_nothing(lake, sim):
    lake.configure(sim, budget_file=1000, budget_url=1000, budget_domain=1000, budget_ip=1000)
    first = lake.call("run", "--from", ago(3))
    assert first.returncode == 0, first.stderr
    assert first.stdout == ""
    assert f"Writing to {lake.home}" in first.stderr
    assert f"url: spent {sim.count('url')} " in first.stderr
    assert sim.count("hash_feed") == sim.count("url_feed") == 3
    assert set(statuses(lake, ago(3)).values()) == {"loaded"}
    assert lake.rows("SELECT count(*) FROM indicators WHERE enrichment = 'pending'") == [(0,)]
    assert lake.rows("SELECT count(*) FROM api_calls") == [(sim.count() - 6,)]

    before = sim.count()
    assert lake.call("run", "--from", ago(3)).returncode == 0
    assert sim.count() == before


def test_each_bad_day_names_its_cause_and_stops_no_other(lake, sim):
    faults = {
        "html": "an HTML page",
        "error_envelope": "'System error', code 500",
        "cut_off": "cut off",
        "corrupt_zip": "CRC",
        "reset": "the connection broke",
        "wrong_day": "is kept in raw/",
        "stall": "sent nothing for 0.8 seconds",
        "unpublished": "does not have this day",
    }
    days = {fault: ago(2 + place) for place, fault in enumerate(faults)}
    for fault, day in days.items():
        sim.fail(fault, "url_feed", day, **({"midway": True} if fault == "stall" else {}))
    done = lake.configure(sim, timeout_seconds=0.8).call("run", "--from", ago(10), "--no-enrich")
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    for fault, day in days.items():
        assert faults[fault] in next(line for line in done.stderr.splitlines() if f"url {day}: " in line)
    expected = {(feed, ago(n)): "loaded" for feed in ("hash", "url") for n in range(1, 11)}
    expected |= {("url", day): "failed" for day in days.values()} | {("url", days["unpublished"]): "missing"}
    assert statuses(lake, ago(10)) == expected
    assert lake.rows("SELECT DISTINCT feed_date FROM listings WHERE feed = 'url' ORDER BY 1") == [(ago(10),), (ago(1),)]
    assert [day for feed, day in packages.stored_days(lake.warehouse) if feed == "url"] == [
        ago(10),
        days["wrong_day"],
        ago(1),
    ]
    assert not list((lake.home / "tmp").iterdir())

    sim.heal()
    before = sim.count()
    assert lake.call("run", "--from", ago(10), "--no-enrich").returncode == 0
    assert sim.count() - before == len(faults)
    assert set(statuses(lake, ago(10)).values()) == {"loaded"}


def test_a_day_the_service_lacks_is_only_a_note(lake, sim):
    sim.fail("unpublished", subject=ago(1))
    done = lake.configure(sim).call("run", "--from", ago(1), "--no-enrich")
    assert (done.returncode, sim.count()) == (0, 2)
    assert "0 of 2 packages are loaded" in done.stderr


def test_a_wrong_base_path_is_an_error_and_spends_nothing(lake, sim):
    lake.load(ago(95), [indicator("a.example")])
    done = lake.configure(sim, base_url=f"{sim.url}/v2").call("run", "--from", ago(14))
    assert (done.returncode, sim.count()) == (1, 28)
    assert "Check IOCLAKE_BASE_URL" in done.stderr


def test_a_wrong_token_stops_at_once(lake, sim):
    done = lake.configure(sim, feed_token=Secret("not-the-right-one")).call("run")
    assert done.returncode == 1
    assert done.stderr.count("refused the feed token") == 1
    assert sim.count() == 2  # one for each feed


def test_an_unreachable_service_is_named(lake):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        done = lake.configure(base_url=f"http://{address}", api_key=Secret("some-key-1"), backoff_seconds=0.01).call(
            "run"
        )
    assert done.returncode == 1
    assert f"The service at {address} cannot be reached (Connection refused)" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "settings", "sentence"),
    [
        ([], {"base_url": None}, "IOCLAKE_BASE_URL is not set"),
        ([], {"api_key": None, "feed_token": None}, "IOCLAKE_API_KEY is not set"),
        ([], {"base_url": "service.example"}, "must be an address that starts with https://"),
        ([], {"file_sections": ("sumary",)}, "IOCLAKE_FILE_SECTIONS cannot hold 'sumary'"),
        ([], {"webhook_url": Secret("hooks/nope")}, "IOCLAKE_WEBHOOK_URL must be an address"),
        (["--from", ago(-2)], {}, "is in the future"),
        (["--from", ago(2), "--to", ago(3)], {}, "is after --to"),
        (["--from", "03/11/2026"], {}, "Write it as YYYY-MM-DD"),
    ],
)
def test_wrong_usage_is_a_sentence_and_sends_nothing(lake, sim, arguments, settings, sentence):
    done = lake.configure(sim, **settings).call("run", *arguments)
    assert (done.returncode, sim.count()) == (2, 0)
    assert sentence in done.stderr


def test_expired_days_are_explained_and_not_asked_for(lake, sim):
    done = lake.configure(sim).call("run", "--from", ago(95), "--to", ago(90), "--no-enrich")
    assert done.returncode == 0
    assert f"Days before {ago(90)} have expired" in done.stderr
    assert {request.subject for request in sim.requests} == {ago(90)}


def test_real_stix_files_give_every_expected_value(lake, sim, shared):
    expectations = sorted((shared / "stix").glob("*.expected.json"))
    for age, path in enumerate(expectations, 1):
        content = path.with_name(path.name.replace(".expected", "")).read_bytes()
        sim.packages["url", ago(age)] = zipped("url", ago(age), content)
    done = lake.configure(sim).call("run", "--from", ago(len(expectations)), "--no-enrich")
    assert done.returncode == 0, done.stderr
    expected = {normalise(*pair)[:2] for path in expectations for pair in json.loads(path.read_text())["observables"]}
    assert len(expected) > 1000
    assert expected <= set(lake.rows("SELECT kind, value FROM indicators"))


def test_import_needs_no_service_and_replace_supersedes(lake, tmp_path):
    for name in ("first", "second"):
        (tmp_path / f"{name}.json").write_bytes(bundle([indicator(f"http://{name}.example/")]))
    (tmp_path / "cut.json").write_bytes(bundle([indicator("http://cut.example/")])[:-20])
    options = ["--feed", "url", "--date", "2021-03-04"]

    assert lake.call("import", "first.json", *options).returncode == 0
    assert lake.rows("SELECT status, source FROM feed_days WHERE feed_date < ?", ago(90)) == [("loaded", "import")]
    refused = lake.call("import", "second.json", *options)
    assert refused.returncode == 2
    assert "--replace" in refused.stderr
    broken = lake.call("import", "cut.json", *options, "--replace")
    assert broken.returncode == 1
    assert "The earlier revision stays loaded" in broken.stderr
    assert lake.rows("SELECT value FROM indicators") == [("http://first.example/",)]
    assert lake.call("import", "second.json", *options, "--replace").returncode == 0
    assert lake.rows("SELECT value FROM indicators") == [("http://second.example/",)]


def test_an_imported_day_is_still_downloaded_and_a_held_one_on_request(lake, sim):
    lake.configure(sim).load(ago(1), [indicator("http://imported.example/")])
    assert lake.call("run", "--from", ago(1), "--no-enrich").returncode == 0
    assert lake.rows("SELECT source FROM feed_days WHERE feed_date = ?", ago(1)) == [("download",)] * 2

    corrected = [f"http://corrected.example/{number}" for number in range(10)]
    sim.packages["url", ago(1)] = zipped("url", ago(1), bundle([indicator(value) for value in corrected]))
    assert lake.call("run", "--from", ago(1), "--no-enrich", "--refetch").returncode == 0
    assert lake.rows("SELECT value FROM listings WHERE feed = 'url' ORDER BY 1") == [(one,) for one in corrected]
    assert [len(packages.revisions(lake.warehouse, feed, ago(1))) for feed in ("hash", "url")] == [1, 3]

    lake.load(ago(1), [indicator("http://chosen.example/")])
    assert ago(1) not in [record.day for record in gaps.wanted(lake.warehouse, lake.settings)]


def test_a_package_with_nothing_to_list_warns(lake, tmp_path):
    (tmp_path / "yara.json").write_bytes(bundle([indicator("[x]", pattern="rule a {}", pattern_type="yara")]))
    done = lake.call("import", "yara.json", "--feed", "hash", "--date", ago(1))
    assert done.returncode == 0
    assert f"Warning: hash {ago(1)}: " in done.stderr
    assert lake.rows("SELECT status, listings, note IS NOT NULL FROM feed_days WHERE source = 'import'") == [
        ("loaded", 0, True)
    ]


def test_the_demo_and_a_real_warehouse_never_mix(tmp_path, sim):
    real = Lake(tmp_path / "ioclake-demo")
    refused = real.call("demo")
    assert refused.returncode == 2
    assert "is a real warehouse" in refused.stderr
    assert not packages.stored_days(real.warehouse)

    Warehouse.create(str(tmp_path / "synthetic"), synthetic=True)
    refused = Lake(tmp_path / "synthetic").configure(sim).call("run")
    assert (refused.returncode, sim.count()) == (2, 0)
    assert "synthetic" in refused.stderr


def test_the_demo_loads_the_whole_window(demo_home):
    assert Lake(demo_home).rows("SELECT count(*) FROM feed_days WHERE status = 'loaded'") == [(180,)]
    output = (demo_home.parent / "output.txt").read_text()
    for expected in ("synthetic", "100%", "The largest families", "Try next"):
        assert expected in output
    assert "Warning" not in output
    assert (demo_home / "brief.html").is_file()
    status = subprocess.check_output([*COMMAND, "status"], cwd=demo_home, text=True)
    assert "297/330" in status
