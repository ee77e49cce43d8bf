"""A feed cannot put what everybody needs on a blocklist."""

import json

import pytest

from ioclake.curation.suppressions import suppress_value
from ioclake.exports import Filters
from tests.exports.consumers import complaints
from tests.exports.samples import url_indicator
from tests.exports.test_misp import events
from tests.lake import Lake, ago, indicator

PROTECTED = [
    *("microsoft.com", "login.microsoftonline.com", "raw.githubusercontent.com", "www.bbc.co.uk", "WWW.PayPal.com"),
    *("github.io", "co.uk", "duckdns.org", "s3.amazonaws.com", "co.ck", "公司.cn"),
    *("*.microsoftonline.com", "*.github.io", "*.com", "*.co.uk", "*.co.ck"),
    *("8.8.8.8", "1.0.0.1", "2606:4700:4700:0::1111", "dns.quad9.net"),
    *("https://github.com", "http://www.google.com:80/#x", "https://github.com/a/..", "https://8.8.8.8/"),
    *("https://zoom.us/index.html", "https://dropbox.com/*"),
    *("11.0.0.0/8", "2a00::/12", "8.8.8.0/24", "2606:4700::/32", "45.1.0.0/16", "2a07:1::/32"),
]
EXPORTED = [
    *("tenant.github.io", "*.tenant.github.io", "tenant.duckdns.org", "bucket.s3.amazonaws.com", "shop.co.ck"),
    *("ec2-198-51-100-7.compute-1.amazonaws.com", "microsoft.com.evil.example", "example.com", "8.8.8.9"),
    *("https://github.com/someone/loader", "https://www.google.com/?q=x", "https://tenant.github.io/"),
    *("42.128.0.0/12", "8.8.9.0/24", "2a06:e480::/29"),
]


def listing(value):
    if "//" in value:
        return url_indicator(value)
    if "/" in value:
        return indicator(f"[ipv{6 if ':' in value else 4}-addr:value = '{value}']")
    return indicator(f"[domain-name:value = '{value}']" if "*" in value else value)


@pytest.fixture(scope="module")
def popular(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("popular") / "lake")
    lake.load(ago(1), [listing(value) for value in [*PROTECTED, *EXPORTED]])
    for ours in ("45.1.2.3", "2a07:1:2::/48", "45.2.0.1"):
        suppress_value(lake.warehouse, lake.settings, ours, "our office", with_urls=False)
    lake.publish_views()
    return lake


def test_vital_values_are_withheld_and_their_pages_and_tenants_are_not(popular, write):
    exported = write(popular, "list")
    assert sorted(exported.path.read_text().split()) == sorted(EXPORTED)
    assert exported.withheld == {"protected": len(PROTECTED)}
    assert sorted(value for (value,) in popular.rows("SELECT value FROM exported")) == sorted(EXPORTED)


def test_each_format_that_can_carry_a_range_does(popular, write):
    ranges = Filters(kinds=["range"])
    assert "\n42.128.0.0/12\tIntel::SUBNET\t" in write(popular, "zeek", ranges).path.read_text()
    bundle = json.loads(write(popular, "stix", ranges).path.read_bytes())
    assert complaints(bundle) == []
    assert [item["pattern"] for item in bundle["objects"][1:3]] == [
        "[ipv6-addr:value = '2a06:e480::/29']",
        "[ipv4-addr:value = '42.128.0.0/12']",
    ]
    (event,) = events(write(popular, "misp", ranges, to="feed").path)
    assert {(a.type, a.value) for a in event.attributes} >= {("ip-dst", "42.128.0.0/12")}
    assert popular.rows("FROM backlog SEMI JOIN (FROM indicators WHERE kind = 'range') USING (value)") == []


def test_a_person_is_told_and_can_let_one_through(lake, tmp_path):
    lake.configure(exports=("list",), export_dir=str(tmp_path))
    lake.load(ago(1), [listing(value) for value in ("pastebin.com", "https://pastebin.com/", "github.com")])
    lake.publish_views()
    status = lake.call("status").stdout
    assert "3 listed values are protected" in status
    lake.call("report", "--out", "brief.html")
    for text in (status, (tmp_path / "brief.html").read_text(), lake.call("unprotect").stdout):
        assert "pastebin[.]com" in text
    for refused in (["pastebin.com"], ["a.example", "--reason", "why"], ["--undo"]):
        assert lake.call("unprotect", *refused).returncode == 2
    for _ in range(2):
        assert lake.call("unprotect", "PasteBin[.]com", "--reason", "policy").returncode == 0
        assert (tmp_path / "all.txt").read_text().split() == ["pastebin.com", "https://pastebin.com/"]
    assert lake.call("unprotect", "pastebin.com", "--undo").returncode == 0
    assert (tmp_path / "all.txt").read_text() == ""
    assert lake.rows("SELECT unprotected FROM unprotect_history ORDER BY sequence") == [(True,), (False,)]
