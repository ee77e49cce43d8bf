"""A clock that is days off, and then set right."""

from contextlib import closing
from datetime import timedelta

import pytest

from ioclake import calendar
from ioclake_pipelines.feeds import gaps
from ioclake_pipelines.feeds.stix import check_archive
from ioclake_pipelines.service.feeds import FeedClient
from tests.days import hold, look_again, shown
from tests.enrichment.spending import counts, listed, send, spend, urls
from tests.lake import Lake, ago

REAL = calendar.now


@pytest.fixture
def lake(lake, sim):
    return lake.configure(sim, budget_url=10, budget_domain=0, reserve_share=0)


@pytest.fixture
def set_clock(sim, monkeypatch):
    """Days from the real time: of this machine's clock, and of the service's."""

    def move(ours, theirs=0):
        monkeypatch.setattr(calendar, "now", lambda: REAL() + timedelta(ours))
        sim.clock_offset = timedelta(theirs - ours)

    return move


@pytest.mark.parametrize(
    ("ours", "theirs", "named"), [(3, 0, "3 days ahead of"), (-3, 0, "3 days behind"), (0, 0.125, "3 hours behind")]
)
def test_a_wrong_clock_is_named_costs_one_query_and_the_budget_holds(lake, sim, set_clock, ours, theirs, named):
    set_clock(ours, theirs)
    for _ in range(2):
        (failure,) = send(lake, urls(40)).failures
        assert f"clock is {named} the service's" in failure
    assert sim.count("url") == 1
    assert [request.params for request in sim.requests if request.api == "unknown"] == [{}]
    set_clock(0)
    assert not send(lake, urls(40)).failures
    assert sim.count("url") == 10


def test_an_answer_fetched_while_the_clock_was_ahead_does_not_hide_a_later_one(lake, sim, set_clock):
    listed(lake, urls(1), age=5)
    for ours, level in [(3, "malicious"), (0, "clean")]:
        set_clock(ours)
        sim.answers["url", urls(1)[0]] = {"response_code": 200, "data": {"threat_level": level}}
        spend(lake, *urls(1))
    assert lake.rows("SELECT verdict FROM url_reports") == [("benign",)]
    assert counts(lake, "verdict") == {"benign": 1}


def test_an_hour_apart_is_no_fault(lake, sim):
    sim.clock_offset = timedelta(hours=1)
    assert not send(lake, urls(40)).failures
    assert sim.count() == 10


def test_requests_filed_under_a_day_to_come_count_today_and_not_tomorrow(lake, sim, set_clock):
    set_clock(3, 3)  # nothing shows that it is wrong
    send(lake, urls(40))
    set_clock(0)
    assert "the clock is or was wrong" in " ".join(send(lake, urls(40)).notes)
    assert sim.count() == 10
    set_clock(1, 1)
    send(lake, urls(40))
    assert sim.count() == 20


def test_a_download_shows_the_wrong_clock_so_the_day_loads_and_no_query_goes(lake, sim):
    sim.clock_offset = timedelta(days=3)
    done = lake.call("run", "--from", ago(1))
    assert done.returncode == 1
    assert "clock is 3 days behind" in done.stderr
    assert lake.rows("SELECT status FROM feed_days WHERE feed_date = ?", ago(1)) == [("loaded",)] * 2
    assert counts(lake, "outcome", "api_calls") == {}
    assert "No queries go out until they agree" in lake.call("status").stdout


def test_every_response_counts_and_not_only_the_last(lake, sim, tmp_path):
    with closing(FeedClient(lake.settings)) as client:
        for hours in (5, 0):
            sim.clock_offset = timedelta(hours=hours)
            client.download("url", ago(2), tmp_path / "day.zip", check_archive)
    assert round(client.transport.clock_offset / timedelta(hours=1)) == -5


def test_a_clock_that_was_ahead_has_settled_no_doubt(lake, sim, set_clock):
    day = ago(10)
    hold(lake, sim, {day: 0})
    set_clock(4, 4)
    assert look_again(lake)[day].fetched
    set_clock(0)
    assert shown(lake, day) == (0, "The package is empty.")
    assert look_again(lake)[day].fetched


def test_a_warehouse_made_while_the_clock_was_ahead_misses_no_day_of_the_window(set_clock, tmp_path):
    set_clock(3)
    early = Lake(tmp_path / "early")
    set_clock(0)
    assert early.rows("SELECT min(feed_date), count(*) FROM feed_days WHERE status = 'missing'") == [(ago(90), 180)]
    assert gaps.first_day(early.warehouse) == ago(90)
