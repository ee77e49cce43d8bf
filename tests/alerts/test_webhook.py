"""Alerts that are sent once."""

import pytest

from ioclake.errors import IoclakeError
from ioclake.settings import Secret
from ioclake_pipelines.alerts import webhook as alerts
from ioclake_pipelines.alerts.values import Alert, alert_once
from ioclake_pipelines.simulator.protocol import Reply
from ioclake_pipelines.simulator.server import Server
from tests.webhook import webhook

A, B = Alert("domain", "a.example", "in proxy.log"), Alert("url", "http://b.example/x")


@pytest.fixture
def texts(lake):
    with webhook() as (url, texts):
        lake.configure(webhook_url=Secret(url))
        yield texts


def alert(lake, *news, topic="watches"):
    return alert_once(lake.warehouse, lake.settings, topic, "News:", news)


def test_each_value_is_sent_once_for_a_topic(lake, texts):
    assert [alert(lake, A, A), alert(lake, A._replace(detail="again")), alert(lake, A, B), alert(lake)] == [1, 0, 1, 0]
    assert [text.split("\n")[1:] for text in texts] == [["a[.]example  in proxy.log"], ["hxxp://b[.]example/x"]]
    assert alert(lake, A, topic="sightings") == 1


def test_an_alert_that_was_not_delivered_is_sent_next_time(lake):
    assert alert(lake, A) == 0
    with webhook(status=500) as (url, _), pytest.raises(IoclakeError, match="HTTP 500"):
        alert(lake.configure(webhook_url=Secret(url)), A)
    with webhook() as (url, texts):
        assert (alert(lake.configure(webhook_url=Secret(url)), A), len(texts)) == (1, 1)


def test_a_webhook_that_drips_redirects_or_never_ends_holds_no_run(lake, monkeypatch):
    moved = Reply(b"", 307, headers={"Location": "/other"})
    replies = [Reply(b"ok", delivery="drip_headers"), moved, Reply(b"ok", delivery="endless")]
    server = Server(lambda *_: replies.pop(0))
    lake.configure(webhook_url=Secret(f"http://127.0.0.1:{server.server_address[1]}/hook"))
    try:
        with monkeypatch.context() as patch, pytest.raises(IoclakeError, match="ReadTimeout"):
            patch.setattr(alerts, "_SECONDS", 0.3)
            alert(lake, A)
        with pytest.raises(IoclakeError, match="HTTP 307"):
            alert(lake, A)
        assert alert(lake, A) == 1
    finally:
        server.stop()


def test_a_wrong_ca_bundle_is_named(lake, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "absent.pem")
    with webhook() as (url, _), pytest.raises(IoclakeError, match=r"absent\.pem.*REQUESTS_CA_BUNDLE"):
        alert(lake.configure(webhook_url=Secret(url.replace("http:", "https:"))), A)


@pytest.mark.parametrize("length", [1, 5000])
def test_a_flood_is_one_message_that_counts_the_rest(lake, texts, length):
    alert(lake, *(Alert("url", f"http://h{number}.example/{'x' * length}") for number in range(500)))
    ((_, *lines, last),) = [text.split("\n") for text in texts]
    assert last == f"and {500 - len(lines)} more"
    assert 0 < len(lines) <= 20


def test_feed_text_stays_text(lake, texts):
    alert(lake, A._replace(detail="<!channel>\nsee https://evil.example/a"))
    assert texts[0].split("\n")[1:] == ["a[.]example  &lt;!channel&gt;\\nsee hxxps://evil[.]example/a"]
