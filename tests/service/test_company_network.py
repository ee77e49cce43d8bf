"""TLS with a private CA, and a proxy. What never left costs no quota."""

import base64
import os
import socket
import ssl
from contextlib import closing

import pytest
import trustme

from ioclake_pipelines.feeds.stix import check_archive
from ioclake_pipelines.service.feeds import FeedClient
from ioclake_pipelines.simulator import Simulator
from tests.enrichment.spending import send, stored
from tests.lake import ago
from tests.service.proxy import proxy_to


@pytest.fixture(autouse=True)
def _no_network_settings(monkeypatch):
    for name in [name for name in os.environ if name.upper().endswith(("_PROXY", "_CA_BUNDLE"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def secure(lake, tmp_path, monkeypatch):
    """A service whose certificate only the company's own CA vouches for."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    with Simulator(per_day=5, tls=context) as sim:
        sim.no_data_share = 0
        lake.configure(sim)
        yield sim


def refused(lake, sim):
    """The one failure of a run that must have cost nothing."""
    done = send(lake, ["a.example", "b.example", "192.0.2.7"])
    assert sim.count() == stored(lake).total() == 0
    (failure,) = done.failures
    assert sim.api_key not in failure
    return failure


def test_downloads_and_queries_pass_through_a_proxy_that_never_sees_the_key(lake, secure, tmp_path, monkeypatch):
    with proxy_to(secure.url, f"Basic {base64.b64encode(b'me:hunter2').decode()}") as (address, seen):
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:hunter2@{address}")
        with closing(FeedClient(lake.settings)) as client:
            client.download("url", ago(1), tmp_path / "day.zip", check_archive)
        assert not send(lake, ["a.example"]).failures
    assert stored(lake) == {"answered": 1}
    assert seen == [f"CONNECT {secure.url.removeprefix('https://')}"] * 2


@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), ("text", "no PEM certificate")])
def test_an_unusable_ca_bundle_is_named(lake, secure, tmp_path, monkeypatch, content, cause):
    if content:
        (tmp_path / "wrong.pem").write_text(content)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "wrong.pem"))
    done = lake.call("enrich", "a.example")
    assert done.returncode == 2
    assert "REQUESTS_CA_BUNDLE" in done.stderr
    assert cause in done.stderr
    assert not list(lake.home.glob("raw/ledger/*/*"))


def test_the_bundle_of_another_ca_is_named(lake, secure, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    failure = refused(lake, secure)
    assert "CERTIFICATE_VERIFY_FAILED" in failure
    assert "REQUESTS_CA_BUNDLE" in failure


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_a_proxy_that_wants_another_password_is_named(lake, secure, monkeypatch, scheme):
    lake.configure(base_url=secure.url.replace("https", scheme))
    with proxy_to(secure.url, "Basic right") as (address, _):
        monkeypatch.setenv(f"{scheme.upper()}_PROXY", f"http://me:hunter2@{address}")
        failure = refused(lake, secure)
    assert "the proxy answered 407" in failure
    assert "hunter2" not in failure


def test_a_handshake_that_never_ends_sent_nothing(lake, sim):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        lake.configure(sim, base_url=f"https://127.0.0.1:{silent.getsockname()[1]}", timeout_seconds=0.1)
        assert "timed out" in refused(lake, sim)
