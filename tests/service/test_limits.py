"""Responses that never end."""

import gzip
from contextlib import closing

import pytest

from ioclake.quota.ledger import Question
from ioclake_pipelines.feeds.stix import check_archive
from ioclake_pipelines.service import downloads, queries
from ioclake_pipelines.service.downloads import DownloadFailed
from ioclake_pipelines.service.feeds import FeedClient
from ioclake_pipelines.service.queries import QueryClient
from ioclake_pipelines.service.transport import ServiceUnusable
from ioclake_pipelines.simulator.protocol import Reply
from ioclake_pipelines.simulator.server import Server
from tests.enrichment.spending import asked, send, stored, urls
from tests.lake import ago


@pytest.fixture
def lake(lake, sim):
    return lake.configure(sim, budget_domain=0)


def test_an_endless_answer_is_refused_at_the_limit_and_not_asked_for_again_that_day(lake, sim):
    sim.fail("endless", subject="http://u0.example/")
    assert "over the limit of 32 MiB" in send(lake, urls(3)).failures[0]
    send(lake, urls(3))
    assert sorted(asked(sim)) == urls(3)
    assert stored(lake) == {"answered": 2, "unreadable": 1}


def test_the_limit_holds_after_decompression(lake):
    body = gzip.compress(b" " * (queries.LIMITS.size + 1), 1)
    server = Server(lambda *_: Reply(body, headers={"Content-Encoding": "gzip"}))
    try:
        lake.configure(base_url=f"http://127.0.0.1:{server.server_address[1]}")
        with closing(QueryClient(lake.settings)) as client:
            call = client.ask(Question("ip", "ip_v2", "192.0.2.1", "request")).whole()
    finally:
        server.stop()
    assert (call.outcome, call.body) == ("unreadable", None)


@pytest.mark.parametrize("fault", ["drip_headers", "drip_body"])
def test_a_dripped_answer_meets_the_deadline_and_is_not_repeated_in_that_run(lake, sim, monkeypatch, fault):
    monkeypatch.setattr(queries, "LIMITS", queries.LIMITS._replace(timeouts=0.005))
    sim.fail(fault)
    assert "the response took over 0.3 seconds" in send(lake, urls(1)).failures[0]
    assert sim.count() == 1
    assert stored(lake) == {"failed": 1}


@pytest.mark.parametrize("fault", ["drip_headers", "drip_body"])
def test_a_dripped_download_is_not_repeated_and_three_end_the_run(lake, sim, tmp_path, monkeypatch, fault):
    monkeypatch.setattr(downloads, "LIMITS", downloads.LIMITS._replace(timeouts=0.005))
    sim.fail(fault)
    with closing(FeedClient(lake.settings)) as client:
        for age, failure in enumerate([DownloadFailed, DownloadFailed, ServiceUnusable], 1):
            with pytest.raises(failure, match=r"took over 0\.3 seconds"):
                client.download("url", ago(age), tmp_path / "day.zip", check_archive)
    assert sim.count() == 3


def test_an_endless_download_does_not_fill_the_disk(lake, sim, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "LIMITS", downloads.LIMITS._replace(size=1 << 20))
    sim.fail("endless")
    with closing(FeedClient(lake.settings)) as client, pytest.raises(DownloadFailed, match="limit of 1 MiB"):
        client.download("url", ago(1), tmp_path / "day.zip", check_archive)
    assert (tmp_path / "day.zip").stat().st_size <= 1 << 20
    assert sim.count() == 1
