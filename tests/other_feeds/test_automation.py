from ioclake_pipelines.operations.status import describe, read_status
from tests.assets.deployment import Deployment, checks, made
from tests.lake import ago
from tests.other_feeds.steps import declare, hosts, stored


def declare_two(lake, site):
    site.pages["/list"] = "\n".join(hosts(2))
    declare(lake, "broken", f"{site.url}/gone")
    declare(lake, "good", f"{site.url}/list")


def test_run_fetches_before_the_hunt_and_a_broken_feed_holds_up_nothing(lake, site, sim, tmp_path):
    declare_two(lake, site)
    (tmp_path / "dns.log").write_text(f"2026-01-01T00:00:00Z 10.0.0.1 {hosts(1)[0]}\n")
    lake.configure(sim, logs=(str(tmp_path / "dns.log"),))
    done = lake.call("run", "--from", ago(1), "--no-enrich")
    assert (done.returncode, "broken: The server answered HTTP 404" in done.stderr) == (1, True)
    assert lake.rows("SELECT value FROM sightings") == [(hosts(1)[0],)]
    assert lake.rows("SELECT feed FROM feed_days WHERE status = 'loaded' ORDER BY feed") == [("hash",), ("url",)]

    status = read_status(lake.warehouse, lake.settings)
    assert [(one.feed, one.state) for one in status.feeds] == [("broken", "failed"), ("good", "ok")]
    assert [reason.code for reason in status.reasons if reason.code != "expiring"] == ["feed"]
    assert "  broken  failed. The server answered HTTP 404." in describe(status)


def test_the_daemon_fetches_what_is_due_and_shows_each_state_when_mounted(lake, site):
    daemon = Deployment(lake, key_prefix="a")
    assert daemon.sense("a_poll_feeds") == []
    declare_two(lake, site)
    (request,) = daemon.sense("a_poll_feeds")
    result = daemon.execute("a_fetch_other_feeds", request.tags)
    assert (result.success, stored(lake, "good")) == (True, 2)
    states = made(result)["other_feeds", None]
    assert states["good"].startswith("ok, last fetched")
    assert "HTTP 404" in states["broken"]
    assert not checks(result)["other_feeds", "fetched"].passed
    assert daemon.sense("a_poll_feeds") == []
    assert len(daemon.sense("a_refresh_when_settled")) == 1
