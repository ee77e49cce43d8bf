import gzip
import json
import os
import shutil
from pathlib import Path

import duckdb
import pytest

from ioclake.catalog.sightings import SIGHTING_LOG
from ioclake.settings import Secret
from ioclake.storage.logs import append
from ioclake_pipelines.alerts.news import announce_sightings
from ioclake_pipelines.sightings.last_pass import log_problems
from ioclake_pipelines.sightings.standing import INDEXES, hunt_logs
from tests.lake import ago, indicator
from tests.webhook import webhook

URL, LATER, DROPPED = "http://evil.example/a.exe", "http://later.example/b.exe", "ab" * 32


def visit(url, client="10.0.0.2", second=0):
    return f'{client} - pat [20/Dec/2025:08:00:{second:02} +0000] "GET {url} HTTP/1.1" 200 512 "-" "secret-agent"\n'


@pytest.fixture
def logs(lake, tmp_path):
    lake.load(ago(3), [indicator(URL)])
    lake.publish_views()
    lake.configure(logs=(str(tmp_path / "logs" / "*"),))
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


def hunt(lake):
    return hunt_logs(lake.warehouse, lake.settings)


def test_an_event_is_recorded_once_whatever_becomes_of_its_file(lake, logs):
    log = logs / "access.log"
    log.write_text(visit(URL) * 2 + visit("http://ok.example/") + visit(URL, second=1)[:-30])
    assert hunt(lake)[:4] == (1, 1, 3, [])
    with log.open("a") as file:
        file.write(visit(URL, second=1)[-30:] + visit(URL))
    assert hunt(lake)[:3] == (1, 1, 1)
    log = log.rename(logs / "access.log.1")
    assert hunt(lake)[:3] == (1, 0, 0)
    (logs / "access.log.1.gz").write_bytes(gzip.compress(log.read_text().replace("\n", "\r\n").encode("utf-16")))
    log.unlink()
    assert hunt(lake)[:3] == (1, 1, 0)
    assert lake.rows("SELECT line, time[18:19], client, active, first_seen FROM sightings ORDER BY line") == [
        (line, second, "10.0.0.2", True, ago(3)) for line, second in [(1, "00"), (2, "00"), (4, "01"), (5, "00")]
    ]
    assert len(list((lake.home / INDEXES).iterdir())) == 1
    assert not any(b"secret-agent" in path.read_bytes() for path in lake.home.rglob("*") if path.is_file())


def test_an_unchanged_log_is_hunted_for_whatever_is_learnt_later(lake, logs):
    values = [LATER, "parent.example", "2001:db8::7", "http://single/x", "bücher.example", "cd" * 16]
    lines = [LATER, "http://a.b.parent.example/", "http://[2001:DB8:0::7]/", values[3], "http://BÜCHER.example/"]
    lines += [f"http://ok.example/{'CD' * 16}.bin", f"http://ok.example/{DROPPED}", URL]
    (logs / "access.log").write_text("".join(map(visit, lines)))
    assert hunt(lake).new == 1
    # An old day that is healed is as new to the logs as today's.
    lake.load(ago(30), list(map(indicator, values)))
    lake.publish_views()
    assert hunt(lake)[1:3] == (0, len(values))
    dropped = [{"sha256": DROPPED, "threat_level": "malicious"}]
    lake.answer("file", "cd" * 16, {"response_code": 200, "data": {"summary": {"md5": "cd" * 16}, "dropped": dropped}})
    lake.publish_views()
    assert hunt(lake)[1:3] == (0, 1)
    state = "SELECT match, active, inactive_reason, verdict FROM sightings WHERE value = ?"
    assert lake.rows(state, DROPPED) == [("related", True, None, "malicious")]
    lake.load(ago(1), [indicator(DROPPED)])
    lake.publish_views()
    hunt(lake)
    assert [row[:3] for row in lake.rows(state, DROPPED)] == [("exact", True, None)]


def test_what_cannot_be_read_is_reported_until_it_is_mended_and_stops_nothing_else(lake, logs):
    (logs / "cut.gz").write_bytes(gzip.compress((visit(URL) + "filler\n" * 9).encode())[:-6])
    (logs / "gone.log").symlink_to(logs / "nowhere")
    (logs / "good.log").write_text(visit(URL, "10.0.0.3"))
    os.mkfifo(logs / "pipe")
    lake.configure(logs=(*lake.settings.logs, str(logs / "*.zst"), str(logs / "pipe")))
    first = hunt(lake)
    assert first.new == 2
    causes = ["No file matches", "gone.log cannot be read", "not a regular file", "cut short"]
    for cause, problem in zip(causes, first.problems, strict=True):
        assert cause in problem
    assert hunt(lake).problems == log_problems(lake.warehouse, lake.settings) == first.problems
    lake.configure(logs=(str(logs / "good.log"),))
    assert hunt(lake).problems == log_problems(lake.warehouse, lake.settings) == []


def test_a_damaged_index_is_made_again(lake, logs):
    (logs / "access.log").write_text(visit(LATER))
    hunt(lake)
    next((lake.home / INDEXES).iterdir()).write_bytes(b"damaged")
    lake.load(ago(1), [indicator(LATER)])
    lake.publish_views()
    assert hunt(lake)[2:4] == (1, [])


def test_the_webhook_hears_once_of_each_active_indicator(lake, logs):
    lake.load(ago(2), [indicator(LATER)])
    lake.suppress(LATER, "ours")
    lake.publish_views()
    (logs / "access.log").write_text(visit(URL) + visit(URL, second=1) + visit(URL, "10.0.0.3") + visit(LATER))
    hunt(lake)
    with webhook() as (address, texts):
        lake.configure(webhook_url=Secret(address))
        assert [announce_sightings(lake.warehouse, lake.settings) for _ in range(2)] == [1, 0]
    assert [text.splitlines()[1:] for text in texts] == [["hxxp://evil[.]example/a[.]exe  2 clients, 3 events"]]


def test_a_possible_visit_is_recorded_and_announced_once_and_so_is_a_malicious_related_value(lake, logs):
    lake.answer("domain", "c2.example", {"response_code": 200, "data": {"verdict": "malicious"}})
    lake.answer("domain", "odd.example", {"response_code": 200, "data": {"verdict": "suspicious"}})
    lake.publish_views()
    hosts = ["evil.example", "later.example", "c2.example", "odd.example"]
    (logs / "access.log").write_text("".join(visit(f"{host}:443").replace("GET", "CONNECT") for host in hosts))
    assert hunt(lake).new == 3
    lake.load(ago(1), [indicator(LATER), indicator("http://evil.example/another")])
    lake.publish_views()
    assert hunt(lake)[1:3] == (0, 1)
    with webhook() as (address, texts):
        lake.configure(webhook_url=Secret(address))
        assert announce_sightings(lake.warehouse, lake.settings) == 3
    related, possible = (text.splitlines() for text in texts)
    assert ("calls malicious" in related[0], related[1:]) == (True, ["c2[.]example  1 client, 1 event"])
    assert "Possible visits" in possible[0]
    assert [line.split()[0] for line in possible[1:]] == ["evil[.]example", "later[.]example"]
    lake.answer("domain", "later.example", {"response_code": 200, "data": {"verdict": "benign"}})
    lake.publish_views()
    assert lake.rows("SELECT match, inactive_reason FROM sightings ORDER BY line") == [
        *[("host", None), ("host", "benign"), ("related", None), ("related", "not_listed")]
    ]


def test_event_time_comes_from_the_time_that_any_release_recorded(lake):
    times = {
        "2025-12-20T08:00:00.250000+00:00": "2025-12-20 08:00:00.25",
        "2025-12-20T08:00:00": "2025-12-20 08:00:00",
        "2025-12-20": "2025-12-20 00:00:00",
        **dict.fromkeys(["Dec 20 08:00:00", "01/02/2026 08:00", None]),
    }
    rows = [{"kind": "url", "value": URL, "match": "exact", "time": time, "event": str(time)} for time in times]
    append(lake.warehouse, SIGHTING_LOG, rows)
    query = "SET TimeZone = 'Asia/Tokyo'; SELECT time, (event_time AT TIME ZONE 'UTC')::VARCHAR FROM sightings"
    assert dict(lake.rows(query)) == times


def test_a_hand_run_hunt_is_recorded_the_same_way_and_survives_a_rebuild(lake, logs):
    (logs / "access.log").write_text(visit(URL))
    shown = lake.call("hunt", "logs", "--record", "--format", "json")
    assert (shown.returncode, shown.stderr.splitlines()[-1]) == (0, "Recorded 1 new sighting.")
    with duckdb.connect(lake.home / "catalog.duckdb", read_only=True) as catalog:
        (text,) = catalog.execute("SELECT to_json(sightings) FROM sightings").fetchone()
    hit = json.loads(shown.stdout)[0] | {"file": str(Path("logs/access.log").absolute())}
    assert json.loads(text).items() > hit.items()
    assert hunt(lake).new == 0
    before = lake.rows("FROM sightings")
    for folder in (logs, *(path for path in lake.home.iterdir() if path.is_dir() and path.name != "raw")):
        shutil.rmtree(folder)
    assert lake.call("rebuild").returncode == 0
    assert lake.rows("FROM sightings") == before
