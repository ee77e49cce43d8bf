"""An endpoint that says "no" to everything, and answers that are large."""

from collections import Counter
from datetime import timedelta

import pyarrow.parquet as pq
import pytest

from ioclake import calendar
from ioclake.catalog.indicators.tlp import TLP_1_IDS
from ioclake_pipelines.enrichment import sending
from ioclake_pipelines.enrichment.reports import publish_reports
from tests.enrichment.spending import URL_ANSWER, asked, counts, listed, send, spend, stored, urls
from tests.lake import indicator

KNOWN = "http://known.example/"


@pytest.fixture
def lake(lake, sim):
    return lake.configure(sim, budget_domain=0, budget_ip=0, reserve_share=0)


def answered_before(lake, value=KNOWN, age=3):
    lake.answer("url", value, URL_ANSWER, calendar.now() - timedelta(age))
    publish_reports(lake.warehouse, lake.settings)


def test_no_data_for_a_known_value_stops_the_endpoint_and_parks_nothing(lake, sim):
    answered_before(lake)
    sim.fail("no_data", "url")
    # With hashes between them, the URLs' replies fall into several rounds.
    listed(lake.configure(budget_file=70), [*urls(20), *(f"{number:064x}" for number in range(70))])
    (failure,) = spend(lake).failures
    assert 'url endpoint said "no data" to 10 values in a row, and to one that it answered before' in failure
    assert asked(sim, "url")[10:] == [KNOWN]
    assert counts(lake) == {"pending": 20, "answered": 70}
    assert counts(lake, "outcome", "api_calls") == {"disbelieved": 11, "answered": 71}
    assert lake.rows("SELECT verdict FROM url_reports") == [("malicious",)]


def test_an_endpoint_that_breaks_midway_is_caught_within_50_replies(lake, sim, monkeypatch):
    monkeypatch.setattr(sending, "ROUND", 20)
    sim.fail("partial", times=1)
    sim.fail("no_data")
    lake.configure(budget_url=200)
    assert "stay pending" in send(lake, urls(200)).failures[0]
    assert sim.count() <= 1 + 50
    assert stored(lake) == {"answered": 1, "disbelieved": sim.count() - 1}


def test_a_small_budget_leaves_room_for_the_check(lake, sim):
    answered_before(lake)
    sim.fail("no_data")
    lake.configure(budget_url=6)
    assert send(lake, urls(9)).failures
    assert asked(sim)[5:] == [KNOWN]
    assert stored(lake) == {"answered": 1, "disbelieved": 6}


def test_no_data_is_believed_when_the_known_value_is_answered(lake, sim):
    answered_before(lake)
    sim.no_data_share, sim.answers["url", KNOWN] = 1, URL_ANSWER
    assert not send(lake, urls(15)).failures
    assert sim.count() == 16
    assert stored(lake) == {"answered": 2, "no_data": 15}


def test_a_known_value_that_is_red_or_forgotten_is_not_used(lake, sim):
    red, forgotten = "http://red.example/", "http://forgotten.example/"
    for age, value in enumerate([red, forgotten, KNOWN], 1):
        answered_before(lake, value, age)
    sim.no_data_share, sim.answers["url", KNOWN] = 1, URL_ANSWER
    listed(lake, [*urls(5), indicator(red, object_marking_refs=[TLP_1_IDS["red"]])])
    assert spend(lake).failures
    assert not spend(lake, *urls(5)).failures
    assert [value for value in asked(sim) if value not in urls(5)] == [forgotten, KNOWN]


def test_with_no_known_value_one_mute_endpoint_raises_a_warning(lake, sim):
    sim.fail("no_data", "url")
    done = send(lake, [*urls(12), "a" * 64])
    assert not done.failures
    assert 'every reply to a url query was "no data"' in " ".join(done.notes)


@pytest.mark.parametrize(("count", "known", "sent"), [(40, False, 11), (2, False, 3), (1, True, 2)])
def test_an_endpoint_that_refuses_everything_marks_no_value_refused(lake, sim, count, known, sent):
    if known:
        answered_before(lake)
    sim.fail("bad_parameter")
    assert "A parameter's name is probably wrong" in send(lake, urls(count)).failures[0]
    assert sim.count() == sent
    assert stored(lake) == Counter(answered=int(known), disbelieved=sent)


def test_values_that_really_are_refused_are_marked_so(lake, sim):
    for value in urls(3):
        sim.fail("bad_parameter", subject=value)
    listed(lake, urls(3))
    assert not spend(lake).failures
    assert counts(lake) == {"refused": 3}


def test_rounds_are_bounded_by_bytes_and_lose_no_answer(lake, sim, monkeypatch):
    monkeypatch.setattr(sending, "ROUND_BYTES", 1_000_000)
    monkeypatch.setattr(sending, "CONNECTIONS", 2)
    sim.fail("large_answer", size=400_000)
    listed(lake, [f"{number:064x}" for number in range(10)])
    spend(lake)
    batches = [pq.read_table(path)["body"].to_pylist() for path in lake.home.glob("raw/answers/*/*")]
    assert max(map(len, batches)) <= 3 + 1
    assert [len(body) > 300_000 for batch in batches for body in batch] == [True] * 10
    assert counts(lake) == {"answered": 10}
