"""`ioclake watch`, the view `watched`, and what the webhook hears."""

import json
import shutil

import duckdb
import pytest

from ioclake import calendar
from ioclake.catalog.indicators.tlp import TLP_1_IDS
from ioclake.catalog.watches import WATCH_LOG
from ioclake.curation.watches import end_watch, set_watch
from ioclake.settings import Secret
from ioclake.storage import logs
from ioclake_pipelines.alerts.news import alert_watched
from tests.enrichment.spending import listed, urls
from tests.lake import ago, indicator
from tests.webhook import webhook

ACME = ["http://acme.example/1", "http://x.example/ACME"]


@pytest.fixture
def lake(lake):
    listed(lake, [*ACME, "http://other.example/2", "a" * 32], age=2)
    return lake


def watched(lake):
    with duckdb.connect(lake.home / "catalog.duckdb", read_only=True) as connection:
        return connection.sql("SELECT watch, value FROM watched ORDER BY ALL").fetchall()


def test_a_watch_is_set_listed_replaced_rebuilt_and_ended(lake):
    assert "matches 2 indicators" in lake.call("watch", "acme", "--where", "value ILIKE '%acme%' -- brand").stderr
    set_watch(lake.warehouse, lake.settings, "both", "false")
    assert "was: false" in lake.call("watch", "both", "--where", "host = 'acme.example' OR kind = 'md5'").stderr
    both = [("both", "a" * 32), ("both", ACME[0])]
    assert watched(lake) == [("acme", ACME[0]), ("acme", ACME[1]), *both]
    listing = json.loads(lake.call("watch", "--format", "json").stdout)
    assert [(row["name"], row["indicators"], row["pending"]) for row in listing] == [("acme", 2, 2), ("both", 2, 2)]

    end_watch(lake.warehouse, lake.settings, "acme")  # as if the command were interrupted here
    assert lake.call("watch", "acme", "--undo").returncode == 0
    assert watched(lake) == both
    shutil.rmtree(lake.home / "commits")
    assert lake.call("rebuild").returncode == 0
    assert watched(lake) == both


def test_wrong_usage_is_refused_and_stores_nothing(lake):
    for arguments, cause in [
        (["w", "--where", "true; DROP VIEW indicators"], "not one SQL condition"),
        (["w", "--where", "value::INTEGER > 0"], "does not run"),
        (["it's", "--where", "true"], "cannot be called"),
        (["w", "--undo"], "no watch 'w'"),
        (["w"], "no watch 'w'"),
        (["--where", "true"], "Name the watch"),
        (["w", "--where", "true", "--undo"], "either"),
    ]:
        done = lake.call("watch", *arguments)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert not list(lake.home.glob("raw/watches/*"))


def test_a_watch_that_stops_running_is_named_and_breaks_nothing_else(lake):
    set_watch(lake.warehouse, lake.settings, "acme", "host = 'acme.example'")
    set_watch(lake.warehouse, lake.settings, "cast", "CASE WHEN kind = 'domain' THEN value::INTEGER > 0 END")
    stored = {"gone": "no_such_function(value)", "reads": "value IN (SELECT * FROM 'mine.csv')"}
    rows = [{"name": name, "condition": text, "recorded_at": calendar.now()} for name, text in stored.items()]
    logs.append(lake.warehouse, WATCH_LOG, rows)
    listed(lake, ["new.example"])
    lake.publish()
    assert watched(lake) == [("acme", ACME[0])]
    assert lake.rows("SELECT count(*) FROM backlog WHERE priority = 3") == [(2,)]
    done = lake.call("watch")
    assert done.returncode == 1
    assert [f"Set the watch {name} again" in done.stderr for name in ("acme", "cast", *stored)] == [False] + [True] * 3
    assert lake.call("watch", "gone", "--undo").returncode == 0


def test_the_webhook_hears_once_of_each_defanged_and_capped_and_of_no_red_value(lake):
    for name in ("acme", "again"):
        set_watch(lake.warehouse, lake.settings, name, "value ILIKE '%acme%'")
    red = [indicator(value, object_marking_refs=[TLP_1_IDS["red"]]) for value in urls(2, "acme-secret")]
    with webhook() as (url, texts):
        lake.configure(webhook_url=Secret(url))
        assert [alert_watched(lake.warehouse, lake.settings) for _ in range(2)] == [2, 0]
        listed(lake, [ACME[0], *urls(30, "acme"), *red, indicator("http://acme.example/gone", revoked=True)])
        assert alert_watched(lake.warehouse, lake.settings) == 32
    first, second = texts
    assert "hxxp://acme[.]example/1  watch acme and again" in first
    assert second.count("A TLP:RED url") == 2
    assert "\nand 12 more\n" in second
    assert not any(text in second for text in ("secret", "http://", "acme[.]example"))


def test_a_run_tells_the_webhook(lake, sim):
    set_watch(lake.warehouse, lake.settings, "hashes", "kind = 'sha256'")
    with webhook() as (url, texts):
        done = lake.configure(sim, webhook_url=Secret(url)).call("run", "--from", ago(1), "--no-enrich")
    assert done.returncode == 0, done.stderr
    (text,) = [text for text in texts if "watched" in text]
    assert all(value in text for (value,) in lake.rows("SELECT value FROM watched WHERE active"))
