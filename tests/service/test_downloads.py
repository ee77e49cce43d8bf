"""The client, against the simulator."""

import json
from contextlib import closing

import pytest

from ioclake.quota.ledger import Outcome, Question
from ioclake_pipelines.feeds.stix import check_archive
from ioclake_pipelines.service.downloads import DownloadFailed
from ioclake_pipelines.service.feeds import FeedClient
from ioclake_pipelines.service.protocol import classify
from ioclake_pipelines.service.queries import QueryClient
from ioclake_pipelines.service.transport import ATTEMPTS, MAX_WAIT_SECONDS, Transport
from ioclake_pipelines.simulator import Simulator
from tests.lake import ago

CODES = {400: "refused", 401: "bad_key", 404: "no_data", 204: "no_data", 405: "failed", 429: "rate_limited"}
CODES |= {500: "failed", 202: "in_progress"}


def envelope(code, message="", **rest):
    return json.dumps({"response_code": code, "msg": message, **rest}).encode()


@pytest.mark.parametrize(("code", "outcome"), CODES.items())
def test_a_failure_is_read_from_the_status_or_the_body(code, outcome):
    responses = [
        (code, b""),
        (code, envelope(code)),
        (200, envelope(code)),
        (200, envelope(str(code))),
        (code, envelope(-1)),
    ]
    assert [classify(*response)[0] for response in responses] == [outcome] * 5


@pytest.mark.parametrize(
    ("status", "body", "outcome"),
    [
        (200, envelope(200, data={"verdict": "benign"}), "answered"),
        (200, envelope(206, summary={"md5": ""}), "answered"),
        (200, b'\xef\xbb\xbf{"msg": "Success", "data": {"IP": "192.0.2.1"}}', "answered"),
        (200, envelope(200, "Success", data={}), "no_data"),
        (429, envelope(429, "Beyond daily quotas limitation"), "quota_spent"),
        (200, envelope(-4, "Beyond daily quotas limitation"), "quota_spent"),
        (401, envelope(401, "No access to API"), "no_access"),
        (404, b"404 page not found", "failed"),
        (400, b"Bad Request", "failed"),
        (200, envelope(200, "Success", request_id="abc", data={}), "no_data"),
        (404, b"<html>nginx</html>", "failed"),
        (200, b"<html>Sign in</html>", "failed"),
        (200, b'{"response_code": 200, "data": {"verd', "unreadable"),
        (200, b"[" * 100_000, "unreadable"),
    ],
)
def test_what_a_response_means(status, body, outcome):
    assert classify(status, body)[0] == outcome


def test_a_passing_fault_is_retried_a_bounded_number_of_times(lake, sim, tmp_path):
    with closing(FeedClient(lake.configure(sim).settings)) as client:
        sim.fail("cut_off", times=1)
        sim.fail("rate_limit", times=1, retry_after=0)
        client.download("url", ago(1), tmp_path / "day.zip", check_archive)
        assert sim.count() == 3
        sim.fail("server_error")
        for age in range(1, 7):
            with pytest.raises(DownloadFailed, match="code 500"):
                client.download("url", ago(age), tmp_path / "day.zip", check_archive)
    assert sim.count() == 3 + 3 * ATTEMPTS + 3  # an outage is not waited out for every day


def test_pauses_double_and_retry_after_is_capped(lake, sim):
    pause = Transport(lake.configure(sim, backoff_seconds=1).settings, sim.url).pause
    assert [pause(1), pause(3), pause(1, 20), pause(1, 86400)] == [
        1,
        4,
        20,
        MAX_WAIT_SECONDS,
    ]


def test_a_redirect_elsewhere_needs_permission_and_never_carries_the_token(lake, sim, tmp_path):
    with Simulator() as other:
        sim.fail("redirect", location=other.url)
        with pytest.raises(DownloadFailed, match="IOCLAKE_REDIRECT_HOSTS"):
            FeedClient(lake.configure(sim).settings).download("url", ago(1), tmp_path / "day.zip", check_archive)
        assert other.count() == 0

        lake.configure(redirect_hosts=("127.0.0.1",))
        assert QueryClient(lake.settings).ask(Question("ip", "ip_v2", "192.0.2.1", "request")).call.outcome == "failed"
        assert other.count() == 0
        with pytest.raises(Exception, match="401"):
            FeedClient(lake.settings).download("url", ago(1), tmp_path / "day.zip", check_archive)
        assert ["Authorization" in request.headers for request in other.requests] == [False]


def test_a_netrc_entry_does_not_replace_the_token(lake, sim, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login anonymous password guest\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    FeedClient(lake.configure(sim).settings).download("url", ago(1), tmp_path / "day.zip", check_archive)
    assert sim.requests[0].headers["Authorization"] == f"Bearer {sim.feed_token}"


@pytest.mark.parametrize(
    ("api", "value", "settings", "parameters"),
    [
        ("url", "http://a.example/?q=a%20b&c=d+e#é", {}, {}),
        (
            "file",
            "a" * 64,
            {},
            {"query_fields": "summary,network,signature,static,dropped,pstree,multiengines,strings"},
        ),
        (
            "file",
            "a" * 32,
            {"file_sections": ("summary",), "file_sandbox": "centos_7_x64"},
            {"query_fields": "summary", "sandbox_type": "centos_7_x64"},
        ),
        ("domain", "a.example", {"domain_exclude": ("pdns", "whois")}, {"exclude": "pdns,whois"}),
        ("ip_v2", "2001:db8::1", {"ip_exclude": ("scene",)}, {"exclude": "scene"}),
        ("ip_v1", "192.0.2.1", {"ip_include": ("summary", "asn")}, {"include": "summary,asn"}),
        ("ip_community", "192.0.2.1", {"ip_include": ("summary",)}, {"include": "summary"}),
    ],
)
def test_each_api_gets_its_parameters(lake, sim, api, value, settings, parameters):
    question = Question(api.partition("_")[0], api, value, "request")
    assert QueryClient(lake.configure(sim, **settings).settings).ask(question).call.outcome == Outcome.ANSWERED
    (request,) = sim.requests
    assert request.api == api
    assert request.params == {"apikey": sim.api_key, "url" if api == "url" else "resource": value} | parameters
