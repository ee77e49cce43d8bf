"""One rule decides what may leave, and every outlet asks it."""

import io
import os
import pty
import subprocess
import sys
from contextlib import suppress
from datetime import timedelta

import pytest
import time_machine

from ioclake import calendar
from ioclake.catalog.indicators.tlp import PAP_IDS, TLP_2_IDS
from ioclake.exports import FORMATS, Filters
from ioclake.settings import Secret
from ioclake_pipelines.alerts.news import alert_watched
from ioclake_pipelines.alerts.values import Alert, alert_once
from ioclake_pipelines.feeds.load import load_day
from ioclake_pipelines.service.feeds import FeedClient
from ioclake_pipelines.simulator import Simulator
from ioclake_pipelines.simulator.packages import zipped
from tests.catalog.test_knowledge import naming
from tests.enrichment.spending import asked, spend
from tests.exports.samples import file_answer
from tests.lake import COMMAND, Lake, ago, bundle, indicator
from tests.webhook import webhook

MARKINGS = {**TLP_2_IDS, **{f"pap-{level}": name for level, name in PAP_IDS.items()}}
RED_MD5, RED_SHA256 = "5" * 32, "5" * 64


def marked(value, level):
    return indicator(value, object_marking_refs=[MARKINGS[level]])


def named(origin):
    return [marked(f"http://{origin}-{level.replace('+', '-')}.example/x", level) for level in MARKINGS]


def download(lake, sim, objects):
    sim.packages["url", ago(1)] = zipped("url", ago(1), bundle(objects))
    load_day(lake.warehouse, lake.settings, "url", ago(1), client=lambda: FeedClient(lake.settings))


def everything_in(path):
    return "".join(file.read_text() for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file())


def test_a_red_value_reaches_no_outlet(lake, sim, tmp_path, monkeypatch):
    """It is sighted, watched, typed and pasted, beside an unmarked twin that has to reach every one."""
    values = {name: f"{name}-c2.example" for name in ("hush", "open")}
    (tmp_path / "proxy.log").write_text("".join(f"10.0.0.1 GET http://{host}/\n" for host in values.values()))
    with webhook() as (url, alerts):
        lake.configure(
            sim, webhook_url=Secret(url), logs=(str(tmp_path / "proxy.log"),), export_dir=str(tmp_path / "x")
        )
        lake.configure(exports=tuple(f"{format} --related" for format in FORMATS))
        download(lake, sim, [*naming("Hushmoth", marked(values["hush"], "red")), indicator(values["open"])])
        assert lake.call("watch", "all", "--where", "true").returncode == 0
        assert lake.call("run", "--from", ago(1), "--to", ago(1)).returncode == 0
        assert lake.call("enrich", "HUSH-c2[.]example", "http://hush-c2.example/page").returncode == 2
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(" ".join(values.values()).encode())))
        assert "Add --yes" in lake.call("enrich", "-").stderr
        sys.stdin.seek(0)
        assert lake.call("enrich", "-", "--yes").returncode == 0
        assert lake.call("report", "--out", "brief.html").returncode == 0
    outlets = {
        "queries": " ".join(map(str, asked(sim))),
        "webhook": "\n".join(alerts),
        "brief": (tmp_path / "brief.html").read_text(),
        "what Dagster shows": everything_in(lake.home / "commits/commands"),
        **{path.name: everything_in(path) for path in (tmp_path / "x").iterdir() if "urls" not in path.name},
    }
    assert len(outlets) == 3 + len(FORMATS)
    assert [name for name, text in outlets.items() if "hush" in text.lower()] == []
    assert [name for name, text in outlets.items() if "open-c2" not in text] == []
    assert outlets["webhook"].count("A TLP:RED domain") == 2
    assert 'ioclake sql "FROM sightings"' in outlets["webhook"]


@pytest.fixture(scope="module")
def levels(tmp_path_factory):
    """A URL with each marking, downloaded and imported, and a RED file whose other hash an answer gave."""
    lake = Lake(tmp_path_factory.mktemp("levels") / "lake")
    with Simulator(per_day=1) as sim:
        download(lake.configure(sim), sim, named("vendor"))
    lake.load(ago(2), [*named("partner"), marked(RED_MD5, "red")])
    answer = file_answer(RED_SHA256)
    answer["summary"]["md5"] = RED_MD5
    lake.answer("file", RED_MD5, answer)
    lake.publish_views()
    return lake


def reopened(lake, **settings):
    return Lake(lake.home, create=False).configure(**settings)


def waiting(lake, endpoint):
    rows = lake.rows("SELECT value FROM backlog WHERE endpoint = ?", endpoint)
    return {value.removeprefix("http://").partition(".")[0] for (value,) in rows}


def test_the_service_is_asked_up_to_green_and_short_of_red_about_its_own(levels):
    open_levels = ("clear", "green", "pap-clear", "pap-green")
    expected = {f"partner-{level}" for level in open_levels}
    expected |= {f"vendor-{level}" for level in (*open_levels, "amber", "amber-strict", "pap-amber")}
    assert waiting(levels, "url") == waiting(levels, "domain") == expected
    raised = reopened(levels, max_tlp_queries="amber", max_pap_queries="amber")
    assert waiting(raised, "url") == expected | {"partner-amber", "partner-pap-amber"}


def test_a_typed_value_is_held_back_in_any_spelling_and_under_any_hash(levels):
    held = ["HTTPS://Partner-AMBER.example/x#top", "http://partner-pap-red.example/x", RED_SHA256]
    done = levels.call("enrich", "--dry-run", *held, "http://vendor-amber.example/x")
    assert [line.split()[-1] for line in done.stderr.splitlines()[1:4]] == ["TLP:AMBER", "PAP:RED", "TLP:RED"]
    assert ("vendor-amber" in done.stdout, "partner" in done.stdout.lower()) == (True, False)


def test_only_the_flag_sends_a_marked_value_and_a_kept_request_obeys_a_later_marking(lake, sim):
    lake.configure(sim, budget_domain=0)
    lake.load(ago(2), [marked("http://secret.example/x", "amber+strict")])
    spend(lake, "later.example")
    assert lake.rows("SELECT value FROM _kept_requests") == [("later.example",)]
    lake.load(ago(1), [marked("later.example", "amber")])
    lake.publish_views()
    assert lake.rows("FROM backlog") == []
    assert spend(lake, "http://secret.example/x").notes[0].startswith("1 marked value was not sent")
    assert asked(sim) == []
    assert lake.call("enrich", "--disclose", "http://secret.example/x").returncode == 0
    assert asked(sim) == ["http://secret.example/x"]
    assert "secret" not in everything_in(lake.home / "commits/commands")


@pytest.mark.parametrize(("ceiling", "shown"), [("green", ["green"]), ("amber", ["green", "amber"])])
def test_an_alert_above_the_ceiling_is_masked_with_what_is_said_of_it(levels, ceiling, shown):
    names = ("green", "amber", "red")
    news = [Alert("url", f"http://vendor-{name}.example/x", "2 events", f"{name} family") for name in names]
    with webhook() as (url, texts):
        lake = reopened(levels, webhook_url=Secret(url), max_tlp_webhook=ceiling)
        alert_once(lake.warehouse, lake.settings, f"sightings-{ceiling}", "Seen:", news)
    assert texts[0].split("\n")[1:4] == [
        f"hxxp://vendor-{name}[.]example/x  2 events, {name} family"
        if name in shown
        else f"A TLP:{name.upper()} url  2 events"
        for name in names
    ]


def test_the_view_follows_the_ceiling_for_exports(levels):
    query = "SELECT DISTINCT tlp FROM exported WHERE tlp IS NOT NULL ORDER BY tlp"
    assert reopened(levels, max_tlp_exports="green").rows(query) == [("clear",), ("green",)]


@pytest.mark.system
@pytest.mark.parametrize(("answer", "sent"), [("n", []), ("y", ["http://sso.example/reset?token=abc"])])
def test_pasted_text_is_sent_only_once_a_person_has_seen_the_values(lake, sim, tmp_path, answer, sent):
    (tmp_path / "mail").write_text("Reset it at http://sso.example/reset?token=abc today.")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    with (tmp_path / "mail").open() as mail:
        process = subprocess.Popen(
            [*COMMAND, "enrich", "-"],
            env=lake.configure(sim).environment,
            stdin=mail,
            stderr=terminal,
            start_new_session=True,
            preexec_fn=lambda: os.close(os.open(os.ttyname(terminal), os.O_RDWR)),  # makes it the controlling terminal
        )
    os.close(terminal)
    screen = b""
    # Read to the end, or the progress bar fills the terminal. Linux raises an error there.
    with suppress(OSError):
        while shown := os.read(keyboard, 4096):
            screen += shown
    assert (process.wait(), asked(sim)) == (0 if sent else 2, sent)
    assert b"hxxp://sso[.]example/reset?token=abc" in screen
    os.close(keyboard)


def test_what_another_feed_says_stays_here(lake, sim, tmp_path):
    """It lists one value of its own, and one of the service's under a family and a label."""
    theirs = [*naming("Hushmoth", indicator("both.example", labels=["hush"])), indicator("hush.example")]
    (tmp_path / "partner.json").write_bytes(bundle(theirs))
    with webhook() as (url, alerts):
        lake.configure(sim, webhook_url=Secret(url), exports=("stix", "csv", "misp", "zeek"), export_dir="x")
        download(lake, sim, [indicator("both.example")])
        assert lake.call("watch", "all", "--where", "true").returncode == 0
        assert lake.call("import", "partner.json", "--feed", "hush-isac").returncode == 0
        alert_watched(lake.warehouse, lake.settings)
    for text in (
        "".join(alerts),
        everything_in(tmp_path / "x"),
        str(lake.rows("FROM backlog")),
        str(lake.rows("FROM exported")),
    ):
        assert ("both" in text, "hush" in text.lower()) == (True, False)
    assert lake.rows("SELECT value, reason FROM withheld") == [("hush.example", "feed")]
    assert lake.rows("SELECT DISTINCT family FROM indicators WHERE value = 'both.example'") == [("Hushmoth",)]


def test_the_removal_of_a_value_that_turned_red_is_marked_under_any_hash(lake, write):
    marks = {"stix": '"name":"TLP:RED"', "csv": ",red,remove,tlp", "zeek": "TLP:RED\t-\tT", "misp": '"TLP:RED"'}
    answer, chosen = file_answer(RED_SHA256), Filters(kinds=["domain", "sha256"])
    answer["summary"]["md5"] = RED_MD5
    lake.answer("file", RED_MD5, answer)
    for age, level in ((2, "green"), (1, "red")):
        lake.load(ago(age), [*naming("Heron", marked("a.example", level)), marked(RED_MD5, level)])
        lake.publish_views()
        paths = {format: write(lake, format, chosen, to=format, state=f"{format}.state").path for format in marks}
    for format, path in paths.items():
        text = everything_in(path)
        assert (RED_SHA256 in text, text.count(marks[format])) == (True, 1 if format == "stix" else 2)
        assert "GREEN" not in text

    # The folder drops them after a week, even if the listings that marked them have gone by then.
    for age in (2, 1):
        lake.load(ago(age), [indicator("b.example")])
    lake.publish_views()
    with time_machine.travel(calendar.now() + timedelta(days=8)):
        text = everything_in(write(lake, "misp", chosen, to="misp").path)
    assert ("a.example" in text, RED_SHA256 in text) == (False, False)
