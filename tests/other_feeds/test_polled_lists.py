import json
from datetime import timedelta

import pytest
import time_machine

from ioclake import calendar
from ioclake.catalog.indicators.tlp import TLP_1_IDS
from ioclake.errors import UsageError
from ioclake.settings import Secret
from ioclake_pipelines.other_feeds.client import check_address
from ioclake_pipelines.other_feeds.declaring import Declared
from ioclake_pipelines.other_feeds.deleting import remove_feed
from ioclake_pipelines.other_feeds.state import due, feed_states
from tests.lake import bundle, indicator
from tests.other_feeds.steps import active, declare, fetch, hosts, raw, stored

MD5 = "0123456789abcdef0123456789abcdef"
UUID = "5f1b1c2e-0000-4000-8000-00000000000"


def listing(*values):
    return "\n".join(["# A list", *values, ""])


def later(**time):
    return time_machine.travel(calendar.now() + timedelta(**time))


def test_a_value_is_in_force_while_the_list_holds_it_and_only_changes_are_stored(lake, site):
    declare(lake, "list", f"{site.url}/list")
    declare(lake, "recent", f"{site.url}/recent", rolling=True)
    site.pages = {"/list": listing(*hosts(100), MD5), "/recent": listing(*hosts(20, 500))}
    with later(days=-200):
        assert (fetch(lake, "list").problem, fetch(lake, "recent").problem) == (None, None)
    assert active(lake) == {*hosts(100), *hosts(20, 500), MD5}

    site.pages = {"/list": listing(*hosts(100, 1)), "/recent": listing(*hosts(1, 600))}
    assert fetch(lake, "list").notes[-1] == "list: The list has 100 values: 1 new or changed, 2 gone."
    assert fetch(lake, "recent").problem is None
    assert stored(lake, "list") == 101 + 3
    assert active(lake) == {*hosts(100, 1), *hosts(20, 500), *hosts(1, 600), MD5}

    site.pages["/list"] = listing(*hosts(101))
    with later(hours=-1):  # a clock that was set back
        fetch(lake, "list")
    assert hosts(1)[0] in active(lake)


def test_an_unchanged_list_stores_nothing_and_is_asked_for_conditionally(lake, site):
    site.pages["/list"] = lambda request: (
        (304, {}, "") if request.headers["If-None-Match"] == '"1"' else (200, {"ETag": '"1"'}, listing(*hosts(3)))
    )
    declare(lake, "list", f"{site.url}/list")
    fetch(lake, "list")
    before = raw(lake)
    assert fetch(lake, "list") == (["list: The list is unchanged."], None)
    assert site.requests[-1].headers["If-None-Match"] == '"1"'
    site.pages["/list"] = listing("# Made a minute later", *reversed(hosts(3)))
    assert fetch(lake, "list").problem is None
    assert raw(lake) == before


def test_an_error_page_or_a_thin_list_ends_nothing(lake, site):
    declare(lake, "list", f"{site.url}/list")
    site.pages["/list"] = listing(*hosts(40))
    fetch(lake, "list")
    for page, state, said in [
        ("<html><body>Down. See https://status.example.com/now or 93.184.216.34</body></html>", "doubted", "cannot be"),
        ("", "doubted", "nothing has ended"),
        (listing(), "doubted", "has 0 values, where it had 40"),
        (lambda request: (503, {}, ""), "failed", "HTTP 503"),
        (lambda request: (200, {"Content-Length": "9999"}, listing(*hosts(30))), "failed", "cut off"),
        (listing(*hosts(5, 36)), "doubted", "has 5 values, where it had 40"),
    ]:
        site.pages["/list"] = page
        assert said in fetch(lake, "list").problem
        assert [one.state for one in feed_states(lake.warehouse, lake.settings)] == [state]
    assert active(lake) == set(hosts(41))
    assert fetch(lake, "list").problem, "the same thin list again is still doubted"
    assert fetch(lake, "list", accept=True).problem is None
    assert active(lake) == set(hosts(5, 36))


def test_a_list_in_stix_keeps_its_markings_and_revocations(lake, site):
    marking = {"type": "marking-definition", "id": "marking-definition--1", "definition": {"statement": "Ours"}}
    kept, red, dropped, revoked = hosts(4)
    objects = [
        marking | {"definition_type": "statement"},
        indicator(kept, object_marking_refs=[marking["id"]]),
        indicator(red, object_marking_refs=[TLP_1_IDS["red"]]),
    ]
    declare(lake, "list", f"{site.url}/list", tlp="clear")
    site.pages["/list"] = bundle([*objects, indicator(dropped), indicator(revoked), indicator(MD5)])
    with later(days=-200):
        fetch(lake, "list")
    gone = [indicator(value, revoked=True, modified="2021-01-01T00:00:00Z") for value in (revoked, MD5)]
    site.pages["/list"] = bundle(objects + gone)
    assert fetch(lake, "list").problem is None
    assert active(lake) == {kept, red}
    assert dict(lake.rows("SELECT value, tlp FROM indicators WHERE active")) == {kept: "clear", red: "red"}
    assert lake.rows("SELECT count(*) FROM stix_objects") == [(8,)]

    report = {"type": "report", "id": "report--1", "object_refs": [indicator(kept)["id"]]}
    site.pages["/list"] = bundle([*objects, *gone, report | {"object_marking_refs": [TLP_1_IDS["red"]]}])
    with later(days=1):
        fetch(lake, "list")
    assert active(lake) == {kept, red}
    assert lake.rows("SELECT DISTINCT tlp FROM indicators WHERE active") == [("red",)]


def test_only_the_changed_events_of_a_misp_feed_are_downloaded(lake, site):
    def publish(*versions):
        manifest = {}
        for number, version in enumerate(versions):
            uuid, about = f"{UUID}{number}", {"info": "A case", "timestamp": f"170000000{version}"}
            attributes = [{"type": "domain", "value": f"e{number}v{version}{n}.example", "to_ids": n} for n in (0, 1)]
            site.pages[f"/misp/{uuid}.json"] = json.dumps({"Event": {"uuid": uuid, **about, "Attribute": attributes}})
            manifest[uuid] = about
        site.pages["/misp/manifest.json"] = json.dumps(manifest)
        site.requests.clear()

    declare(lake, "misp", f"{site.url}/misp/manifest.json")
    publish(1, 1, 1, 1)
    assert fetch(lake, "misp").problem is None
    publish(1, 2, 1)
    site.pages[f"/misp/{UUID}1.json"] = "<html>Down</html>"
    assert "nothing has ended" in fetch(lake, "misp").problem
    publish(1, 2, 1)
    assert fetch(lake, "misp").problem is None
    assert [request.path for request in site.requests[1:]] == [f"/misp/{UUID}1.json"]
    assert active(lake) == {"e0v11.example", "e1v21.example", "e2v11.example"}

    kept = list(lake.home.glob("cache/feeds/misp/*"))
    for path, damage in zip(kept, (b"", b"not gzip", kept[2].read_bytes()[:-9]), strict=True):
        path.write_bytes(damage)
    publish(1, 2, 1, 1)
    assert (fetch(lake, "misp").problem, len(site.requests)) == (None, 5)
    remove_feed(lake.warehouse, lake.settings, "misp")
    assert not list(lake.home.glob("cache/feeds/misp/*"))


def test_an_entry_that_cannot_be_read_is_in_rejects_once(lake, site):
    declare(lake, "list", f"{site.url}/list")
    for bad in (["300.1.2.3"], ["300.1.2.4", "300.1.2.3"]):
        site.pages["/list"] = listing(*hosts(5), *bad)
        assert fetch(lake, "list").problem is None
    assert active(lake) == set(hosts(5))
    rejects = lake.rows("SELECT original, reason LIKE 'invalid:%line 7)' FROM rejects ORDER BY ALL")
    assert rejects == [("300.1.2.3", True), ("300.1.2.4", True)]


def test_what_is_due(lake, site):
    site.pages["/list"] = listing(*hosts(1))
    declare(lake, "daily", f"{site.url}/list", every_minutes=24 * 60)
    declare(lake, "broken", f"{site.url}/gone")
    assert due(lake.warehouse, lake.settings) == ["broken", "daily"]
    fetch(lake, "broken"), fetch(lake, "daily")
    assert due(lake.warehouse, lake.settings) == []
    assert due(lake.warehouse, lake.settings, failed_too=True) == ["broken"]
    with later(hours=1):
        assert due(lake.warehouse, lake.settings) == ["broken"]
    with later(hours=23, minutes=59):
        assert due(lake.warehouse, lake.settings) == ["broken", "daily"]
    with later(days=4):
        assert [one.state for one in feed_states(lake.warehouse, lake.settings)] == ["failed", "late"]


def test_a_secret_goes_to_its_own_server_only_and_is_kept_nowhere(lake, site, elsewhere, monkeypatch, caplog):
    secrets = {"TOKEN": "token-0123456789", "HEADER": "Auth-Key: header-0123456789", "SECRET": "path-0123456789"}
    for kind, text in secrets.items():
        monkeypatch.setenv(f"IOCLAKE_FEED_MY_LIST_{kind}", text)
    caplog.set_level("DEBUG")
    lake.configure(api_key=Secret("service-0123456789"))
    declare(lake, "my-list", site.url + "/{secret}/list")
    elsewhere.pages["/list"] = listing(*hosts(1))
    site.pages["/path-0123456789/list"] = lambda request: (302, {"Location": f"{elsewhere.url}/list"}, "")
    said = [fetch(lake, "my-list")]
    assert "IOCLAKE_REDIRECT_HOSTS" in said[0].problem
    assert not elsewhere.requests
    sent = site.requests[0].headers
    assert (sent["Authorization"], sent["Auth-Key"]) == ("Bearer token-0123456789", "header-0123456789")

    lake.configure(redirect_hosts=(elsewhere.url.removeprefix("http://"),))
    assert fetch(lake, "my-list").problem is None
    assert "0123456789" not in str(elsewhere.requests[0].headers)
    assert not any("service-" in f"{request.path}{request.headers}" for request in site.requests)

    site.pages["/path-0123456789/list"] = lambda request: (200, {}, f"{request.path} {request.headers}")
    said.append(fetch(lake, "my-list"))
    assert said[-1].problem
    files = [path.read_bytes() for path in lake.home.rglob("*") if path.is_file()]
    assert not any(b"-0123456789" in data for data in [*files, str(said).encode(), caplog.text.encode()])

    monkeypatch.delenv("IOCLAKE_FEED_MY_LIST_SECRET")
    assert "IOCLAKE_FEED_MY_LIST_SECRET is not set" in fetch(lake, "my-list").problem


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("https://me:hunter2@lists.example/a", "IOCLAKE_FEED_X_PASSWORD"),
        ("https://lists.example/a?auth-key=hunter2", "auth-key={secret}"),
        ("https://lists.example/service-hunter2/a", "the service's key"),
        ("http://lists.example/{secret}", "unencrypted"),
        ("https://{secret}.lists.example/", "not in its host"),
        ("file:///hunter2", "starts with https://"),
    ],
)
def test_an_address_that_would_give_a_secret_away_is_refused(lake, address, said):
    with pytest.raises(UsageError) as refusal:
        check_address(Declared("x", address=address), lake.configure(api_key=Secret("service-hunter2")).settings)
    assert said in str(refusal.value)
    assert "hunter2" not in str(refusal.value)
