"""A key that the service refuses, for everything or for one feed."""

import zipfile
from contextlib import closing

import pytest

from ioclake.errors import UsageError
from ioclake.settings import Secret, Settings
from ioclake_pipelines.feeds import gaps
from ioclake_pipelines.feeds.stix import check_archive
from ioclake_pipelines.operations.health import assess
from ioclake_pipelines.operations.preflight import check_settings
from ioclake_pipelines.service.downloads import DownloadFailed
from ioclake_pipelines.service.feeds import DayRefused, FeedClient, FeedRefused, Unpublished
from ioclake_pipelines.service.transport import ServiceUnusable
from tests.lake import ago


@pytest.fixture
def download(sim, tmp_path):
    def download(feed, age):
        client.download(feed, ago(age), tmp_path / "day.zip", check_archive)
        with zipfile.ZipFile(tmp_path / "day.zip") as archive:
            return archive.namelist()[0]

    with closing(FeedClient(Settings(base_url=sim.url, api_key=Secret(sim.api_key)))) as client:
        yield download


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Invalid access IP: 192.0.2.9", r"192\.0\.2\.9.*not bound to the key\. Bind it"),
        ("Expired API key", "has expired. Have the vendor renew it"),
        ("Invalid key status", "key is disabled"),
        ("Invalid account status", "account is not active"),
        ("Invalid API key", "does not know the key. Check IOCLAKE_API_KEY"),
    ],
)
def test_a_refused_key_is_told_with_its_cause_and_remedy(sim, download, text, said):
    sim.fail("refuse", code=401, text=text)
    with pytest.raises(ServiceUnusable, match=said):
        download("url", 1)
    assert sim.count() == 1


@pytest.mark.parametrize(
    ("code", "text", "said"),
    [
        (401, "No access to the API", "no access to the url feed.*IOCLAKE_FEEDS_OFF=url"),
        (429, "Beyond monthly quotas limitation", "monthly quota for the url feed"),
        (405, "Invalid API method", "IOCLAKE_BASE_URL"),
    ],
)
def test_a_refused_feed_is_asked_once_and_the_other_goes_on(sim, download, code, text, said):
    sim.fail("refuse", "url_feed", code=code, text=text)
    for age in (2, 1):
        with pytest.raises(FeedRefused, match=said):
            download("url", age)
        assert download("hash", age) == f"hash_{ago(age):%Y%m%d}.json"
    assert sim.count("url_feed") == 1


def test_a_day_that_is_not_out_yet_is_no_fault_but_an_older_one_that_is_refused_is(sim, download):
    sim.fail("refuse", code=400, text="Invalid parameter:time")
    for age, failure in ((1, Unpublished), (2, DownloadFailed)):
        with pytest.raises(DownloadFailed, match="does not have this day") as raised:
            download("url", age)
        assert raised.type is failure
    assert sim.count() == 2


def test_a_key_that_may_not_choose_a_day_still_gets_yesterday(sim, download):
    sim.fail("refuse", times=2, code=401, text="No access to: time")
    with pytest.raises(DayRefused, match="only yesterday's package"):
        download("url", 2)
    assert download("url", 1) == f"url_{ago(1):%Y%m%d}.json"
    assert sim.requests[-1].params == {}


def test_a_feed_that_is_turned_off_is_no_gap_until_it_is_turned_on(lake, sim):
    sim.no_access = {"url_feed"}
    done = lake.configure(sim).call("run", "--from", ago(3), "--no-enrich")
    assert done.returncode == 1
    assert done.stderr.count("Error:") == 1
    assert "3 of 6 packages are loaded" in done.stderr

    sim.requests.clear()
    done = lake.configure(feeds_off=("url",)).call("run", "--from", ago(3), "--no-enrich")
    assert (done.returncode, sim.count()) == (0, 0)
    assert "3 of 3 packages are loaded" in done.stderr
    health = assess(lake.warehouse, lake.settings)
    assert {gap.feed for gap in health.gaps} == {"hash"}
    assert not any("url" in reason.text for reason in health.reasons)

    lake.configure(feeds_off=())  # as a reader has it
    assert lake.rows("SELECT DISTINCT feed FROM feed_days") == [("hash",)]
    done = lake.call("lookup", "a.example")
    assert "The url feed is turned off" in done.stdout + done.stderr
    gaps.record_subscriptions(lake.warehouse, lake.settings)
    assert lake.rows("SELECT count(*) FROM feed_days WHERE feed = 'url'") == [(90,)]


@pytest.mark.parametrize("host", ["intel.example", "192.0.2.1:8080", "localhost.example", "127.0.0.1.example"])
def test_plain_http_is_refused_off_loopback_unless_a_setting_insists(host):
    for fields in ({"base_url": f"http://{host}"}, {"webhook_url": Secret(f"HTTP://{host}/hook")}):
        fields = {"base_url": "https://intel.example", "api_key": Secret("some-key-1")} | fields
        with pytest.raises(UsageError, match="IOCLAKE_ALLOW_HTTP"):
            check_settings(Settings(**fields), feeds=True)
        check_settings(Settings(**fields, allow_http=True), feeds=True)


@pytest.mark.parametrize("host", ["localhost:1", "127.0.0.2", "[::1]:8080"])
def test_plain_http_is_taken_on_loopback(host):
    with closing(FeedClient(Settings(base_url=f"http://{host}/", api_key=Secret("some-key-1")))) as client:
        assert client.transport.url == f"http://{host}"
