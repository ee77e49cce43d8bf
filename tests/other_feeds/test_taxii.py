import json
import threading
from datetime import UTC, datetime, timedelta

import pytest
import requests
from werkzeug.serving import make_server

from ioclake_pipelines.other_feeds import taxii
from tests.lake import indicator
from tests.other_feeds.steps import active, declare, fetch, hosts, raw, stored

COLLECTION = "91a7b528-80eb-42ed-a74d-c6fbd5a26116"
TAXII = "application/taxii+json;version=2.1"
START = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.fixture(scope="module")
def medallion_server():
    """OASIS's reference server, with pages of three."""
    import medallion

    application = medallion.application_instance
    config = {
        "users": {"analyst": "correct horse"},
        "taxii": {"max_page_size": 3},
        "backend": {"module": "medallion.backends.memory_backend", "module_class": "MemoryBackend"},
    }
    for part in config:
        medallion.set_config(application, part, config)
    medallion.register_blueprints(application)
    server = make_server("127.0.0.1", 0, application)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield application, f"http://127.0.0.1:{server.port}/root/collections/{COLLECTION}"
    server.shutdown()


@pytest.fixture
def add(medallion_server, lake, monkeypatch):
    """Adds objects to an empty collection, which is declared as the feed isac."""
    application, url = medallion_server
    collection = {
        "id": COLLECTION,
        "can_read": True,
        "can_write": True,
        "media_types": [],
        "objects": [],
        "manifest": [],
    }
    root = {"information": {"max_content_length": 1 << 20}, "status": [], "collections": [collection]}
    application.medallion_backend.data = {"root": root}
    monkeypatch.setenv("IOCLAKE_FEED_ISAC_PASSWORD", "analyst:correct horse")
    declare(lake, "isac", url, "taxii")

    def post(objects):
        headers = {"Accept": TAXII, "Content-Type": TAXII}
        body, login = json.dumps({"objects": objects}), ("analyst", "correct horse")
        assert requests.post(f"{url}/objects/", body, headers=headers, auth=login).status_code == 202

    return post


def test_a_collection_is_fetched_page_by_page_and_then_only_what_is_new(lake, add, monkeypatch):
    assert fetch(lake, "isac") == (["isac: Nothing is new."], None)
    add([indicator(host) for host in hosts(8)])  # all at one moment, so every page ends in a tie
    assert fetch(lake, "isac") == (["isac: 8 new objects."], None)
    before = raw(lake)
    assert fetch(lake, "isac") == (["isac: Nothing is new."], None)
    assert raw(lake) == before

    # Both are older by `modified` than anything that the server has added.
    add([indicator("late.bad-example.com"), indicator(hosts(1)[0], revoked=True, modified="2020-02-01T00:00:00.000Z")])
    assert fetch(lake, "isac") == (["isac: 2 new objects."], None)
    assert active(lake) == {*hosts(7, 1), "late.bad-example.com"}

    victim = {"type": "domain-name", "id": f"domain-name--{COLLECTION}", "value": "victim-example.com"}
    add([victim | {"spec_version": "2.1"}])
    assert (fetch(lake, "isac").notes, stored(lake, "isac")) == (["isac: 1 new object."], 10)

    monkeypatch.setenv("IOCLAKE_FEED_ISAC_PASSWORD", "analyst:wrong")
    assert "HTTP 401" in fetch(lake, "isac").problem


@pytest.mark.parametrize("package_bytes", [1, taxii.PACKAGE_BYTES])
def test_a_fetch_that_is_cut_short_loses_nothing_and_repeats_nothing(lake, add, monkeypatch, package_bytes):
    add([indicator(host) for host in hosts(8)])
    real, pages = taxii._page, []

    def until_the_third(*arguments):
        if len(pages) == 2:
            raise KeyboardInterrupt
        pages.append(real(*arguments))
        return pages[-1]

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(taxii, "PACKAGE_BYTES", package_bytes)
        patch.setattr(taxii, "_page", until_the_third)
        fetch(lake, "isac")
    assert stored(lake, "isac") == (6 if package_bytes == 1 else 0)
    assert fetch(lake, "isac").problem is None
    assert stored(lake, "isac") == 8


def without_next(seconds):
    """A collection that pages by time alone, in threes. Its objects were added so many seconds after the start."""
    added = [(START + timedelta(seconds=s), indicator(h)) for s, h in zip(seconds, hosts(len(seconds)), strict=True)]

    def page(request):
        after = datetime.fromisoformat(request.query.get("added_after", "2000-01-01T00:00:00Z"))
        left = [(at, one) for at, one in added if at > after]
        headers = {"X-TAXII-Date-Added-Last": left[:3][-1][0].isoformat()} if left else {}
        return 200, headers, json.dumps({"more": len(left) > 3, "objects": [one for _, one in left[:3]]})

    return page


def test_without_next_it_goes_on_from_the_cursor_and_keeps_ties(lake, site):
    site.pages["/c/objects/"] = without_next([0, 60, 120, 120, 180, 240, 300, 360])
    declare(lake, "isac", f"{site.url}/c/", "taxii")
    assert fetch(lake, "isac") == (["isac: 8 new objects."], None)
    assert fetch(lake, "isac").notes == ["isac: Nothing is new."]
    assert site.requests[-1].query["added_after"] == "2026-01-01T00:05:55.000000Z"


def test_more_ties_than_a_page_holds_are_doubted_and_the_rest_is_fetched(lake, site):
    site.pages["/c/objects/"] = without_next([0, 0, 0, 0, 60])
    declare(lake, "isac", f"{site.url}/c", "taxii")
    assert "Some may be missing" in fetch(lake, "isac").problem
    assert stored(lake, "isac") == 4


def test_a_page_whose_token_fails_is_reached_from_the_cursor(lake, site):
    by_time = without_next([0, 60, 120, 180, 240])

    def page(request):
        if "next" in request.query:
            return 503, {}, ""
        status, headers, body = by_time(request)
        return status, headers, json.dumps(json.loads(body) | {"next": "1"})

    site.pages["/c/objects/"] = page
    declare(lake, "isac", f"{site.url}/c/objects", "taxii")
    assert fetch(lake, "isac") == (["isac: 5 new objects."], None)


def test_a_server_that_never_advances_or_is_no_collection_fails(lake, site):
    declare(lake, "isac", f"{site.url}/c/", "taxii")
    site.pages["/c/objects/"] = json.dumps({"more": True, "next": "1", "objects": [indicator(hosts(1)[0])]})
    assert "no way to reach it" in fetch(lake, "isac").problem
    assert (len(site.requests), stored(lake, "isac")) == (2, 1)
    for page in ("<html>Log in</html>", '{"title": "Error"}', "[]", ""):
        site.pages["/c/objects/"] = page
        assert "no TAXII 2.1 envelope" in fetch(lake, "isac").problem
