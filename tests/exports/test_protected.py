"""A feed cannot put what everybody needs on a blocklist."""

import pytest

from tests.exports.samples import url_indicator
from tests.lake import Lake, ago, indicator

PROTECTED = [
    *("microsoft.com", "login.microsoftonline.com", "raw.githubusercontent.com", "www.bbc.co.uk", "WWW.PayPal.com"),
    *("github.io", "co.uk", "duckdns.org", "s3.amazonaws.com", "co.ck", "公司.cn"),
    *("*.microsoftonline.com", "*.github.io", "*.com", "*.co.uk", "*.co.ck"),
    *("8.8.8.8", "1.0.0.1", "2606:4700:4700:0::1111", "dns.quad9.net"),
    *("https://github.com", "http://www.google.com:80/#x", "https://github.com/a/..", "https://8.8.8.8/"),
    *("https://zoom.us/index.html", "https://dropbox.com/*"),
]
EXPORTED = [
    *("tenant.github.io", "*.tenant.github.io", "tenant.duckdns.org", "bucket.s3.amazonaws.com", "shop.co.ck"),
    *("ec2-198-51-100-7.compute-1.amazonaws.com", "microsoft.com.evil.example", "example.com", "8.8.8.9"),
    *("https://github.com/someone/loader", "https://www.google.com/?q=x", "https://tenant.github.io/"),
]


def listing(value):
    if "//" in value:
        return url_indicator(value)
    return indicator(f"[domain-name:value = '{value}']" if "*" in value else value)


@pytest.fixture(scope="module")
def popular(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("popular") / "lake")
    lake.load(ago(1), [listing(value) for value in [*PROTECTED, *EXPORTED]])
    lake.publish_views()
    return lake


def test_vital_values_are_withheld_and_their_pages_and_tenants_are_not(popular, write):
    exported = write(popular, "list")
    assert sorted(exported.path.read_text().split()) == sorted(EXPORTED)
    assert exported.withheld == {"protected": len(PROTECTED)}
    assert sorted(value for (value,) in popular.rows("SELECT value FROM exported")) == sorted(EXPORTED)
