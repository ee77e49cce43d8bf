"""What a hunt shows, and says that it left out."""

import json

import pytest

from ioclake.hunt.search import SUMMARY_COLUMNS
from tests.lake import ago
from tests.lookup import incident


@pytest.fixture
def lake(incident_lake):
    return incident_lake


STATES = "ours.example http://revoked.example/ early.example http://expired.example/a bad.example".replace(" ", "\n")


def test_a_hit_says_why_it_is_not_active(hunt, lake):
    reasons = hunt(STATES, lake=lake).only("inactive_reason")
    assert reasons == [("suppressed",), ("revoked",), ("not_started",), ("expired",), (None,)]


def test_filters_say_how_many_hits_they_left_out(hunt, lake):
    active = hunt(STATES, lake=lake, active=True)
    assert (active.only("value"), "left out 4 hits" in active.summary) == ([("bad.example",)], True)
    assert hunt(STATES, lake=lake, new_since=ago(2)).only("line") == [(1,), (2,), (3,), (5,)]
    assert "No hits that pass the filter" in hunt(STATES, lake=lake, new_since=ago(1)).summary


def test_related_values_and_names_under_a_listed_domain_match_by_default(hunt, lake):
    expected = {
        incident.PAYLOAD_MD5: [(incident.PAYLOAD_MD5, "related", True)],
        f"https://{incident.C2}/beacon": [(incident.C2, "related", True)],
        incident.C2_ADDRESS: [(incident.C2_ADDRESS, "related", False)],
        "http://asked.example/b": [(incident.ASKED_URL, "related", True)],
        incident.URL: [(incident.URL, "exact", True)],
        "a.b.wild.example": [("*.wild.example", "subdomain", True)],
        "http://a.bad.example/x": [("http://a.bad.example/x", "exact", True), ("bad.example", "subdomain", True)],
        f"{incident.HARMLESS} {incident.CONTACTED} user.cdn.example other.github.io notbad.example": [],
    }
    hits = hunt("\n".join(expected), lake=lake).only("line", "value", "match", "active")
    assert hits == [(line, *hit) for line, some in enumerate(expected.values(), 1) for hit in some]


def test_a_host_with_an_active_url_is_one_hit_unless_it_is_shared_or_harmless(hunt, lake):
    expected = {
        "crowd.example": [("domain", "crowd.example", "host", None, "amber")],
        "203.0.113.200": [("ipv4", "203.0.113.200", "host", None, None)],
        "drop.example": [("domain", "drop.example", "related", None, None)],
        "revoked.example": [("domain", "revoked.example", "host", None, None)],
        "ours.example": [("domain", "ours.example", "exact", "suppressed", None)],
        "partner.example": [("domain", "partner.example", "host", "suppressed", None)],
        **{host: [] for host in ("expired.example", "github.com", "files.cdn.example", "10.1.1.1")},
    }
    log = "\n".join(f'10.0.0.2 - - "CONNECT {host}:443 HTTP/1.1" 200' for host in expected)
    hits = hunt(log, lake=lake).only("line", "kind", "value", "match", "inactive_reason", "tlp")
    assert hits == [(line, *hit) for line, some in enumerate(expected.values(), 1) for hit in some]


def test_the_footer_counts_the_other_lines_on_the_hosts_of_listed_urls(hunt, lake):
    log = f"http://crowd.example/other\nGET http://expired.example/b\n{incident.URL}\nhttp://ok.example/"
    assert {line for line, match in hunt(log, lake=lake, hosts=True).only("line", "match") if match == "host"} == {1, 2}
    assert "without --hosts: 2 other lines on the hosts of listed URLs." in hunt(log, lake=lake).summary


def test_a_summary_has_a_row_an_indicator(lake, tmp_path):
    visits = [("2025-12-20 09:00", 1), ("2025-12-19 08:00", 2), ("01/02/2026 08:00", 1)]
    rows = [f"{time},10.0.0.{client},{incident.URL}" for time, client in visits]
    (tmp_path / "a.csv").write_text("\n".join(["time,client,url", ",,ours.example", *rows]))
    summary = json.loads(lake.call("hunt", "a.csv", "--summary", "--format", "json").stdout)
    assert [[row[column] for column in SUMMARY_COLUMNS[1:7]] for row in summary] == [
        [incident.URL, "exact", 3, 2, "2025-12-19T08:00:00", "2025-12-20T09:00:00"],
        ["ours.example", "exact", 1, 0, None, None],
    ]
    assert [row["inactive_reason"] for row in summary] == [None, "suppressed"]
