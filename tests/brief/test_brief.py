import json
import re
from html.parser import HTMLParser

import pytest

from ioclake.brief.page import _share, write_brief
from ioclake.storage.warehouse import Warehouse
from tests.catalog.test_knowledge import naming
from tests.lake import Lake, ago, comparison, indicator

HOSTILE = "</text></svg><img src=x>$\\bad{$ & 木马\u202e"
BAD_URL = 'http://shared.example/<script>alert(1)</script>"onload="x'


class Page(HTMLParser):
    """The page's tags, and its text by the id of the enclosing section."""

    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.text, self._section = path.read_text(encoding="utf-8"), [], {}, "top"
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag in ("section", "dl"):
            self._section = dict(attributes)["id"]

    def handle_data(self, data):
        if data.strip() and self.lasttag != "style":
            self.text[self._section] = " ".join((self.text.get(self._section, "") + " " + data).split())


def brief(lake):
    out = lake.home.with_suffix(".html")
    write_brief(lake.warehouse, lake.settings, out)
    return Page(out)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("brief") / "lake")
    earlier = dict(zip("123", ["Old", "Old", "Heron"], strict=True))
    recent = dict(zip("4567", ["Heron", "Heron", "Heron", HOSTILE], strict=True))
    lake.load(ago(8), [indicator(digit * 64) for digit in earlier], "hash")
    one_file = indicator(f"[{comparison('4' * 64)} OR {comparison('4' * 32)}]")
    lake.load(ago(1), [one_file, *(indicator(digit * 64) for digit in "15678")], "hash")
    lake.load(ago(1), [indicator(url) for url in (BAD_URL, "http://shared.example/b", "http://198.51.100.7/")])
    # The ninth file is not listed, so it counts nowhere.
    for digit, family in (earlier | recent | {"9": "Heron"}).items():
        summary = {
            "threat_level": "malicious",
            "malware_family": family,
            "sample_sha256": digit * 64,
            "md5": digit * 32,
        }
        signatures = [{"name": name, "attck_id": "T1055", "attck_info": {"title": "Injection"}} for name in "ab"]
        body = {"response_code": 200, "summary": summary, "signature": signatures if family == "Heron" else []}
        lake.answer("file", digit * 64, body)
    for api, value, data in (
        ("url", BAD_URL, {"threat_level": "malicious"}),
        ("domain", "shared.example", {"verdict": "benign", "pdns": [{"ip": "198.51.100.8"}]}),
        ("ip_v2", "198.51.100.8", {"verdict": "unknown", "asn": {"number": 64500, "info": "http://net.example/"}}),
    ):
        lake.answer(api, value, {"response_code": 200, "data": data})
    lake.suppress("8" * 64, "ours")
    lake.publish_views()
    return lake


@pytest.fixture(scope="module")
def page(filled):
    return brief(filled.configure(budget_url=2, budget_ip=0))


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ("totals", "Active indicators 11 of 12 ever listed"),
        ("totals", "9 of 10 listed that day"),
        ("totals", "Answered by the service 75%"),
        ("days", f"{ago(8)}: 3 new of 3 {ago(1)}: 9 new of 10"),
        ("coverage", "Not loaded: 177 of 180 packages"),
        ("families", "Heron 4 Old 2"),
        ("families", "Rests on 8 of 11 active indicators (73%)"),
        ("trends", "No day of the last week has one a week before to compare with."),
        ("sightings", "does not show that any log was searched"),
        ("watched", "There is no watch."),
        ("techniques", "T1055 Injection 4 Rests on 8 of 9 listed hashes"),
        ("networks", "AS64500 hxxp://net[.]example/ 2 Rests on 2 of 3"),
        ("hosts", "shared[.]example 2 198[.]51[.]100[.]7 1"),
        ("budget", "11 to export, 1 withheld: 1 suppressed"),
    ],
)
def test_the_figures(page, section, expected):
    assert expected in page.text[section]


def test_the_days_to_clear_are_those_of_status(filled, page):
    budgets = {one["endpoint"]: one for one in json.loads(filled.call("status", "--format", "json").stdout)["budgets"]}
    assert (budgets["url"]["days_needed"], budgets["url"]["days_to_clear"]) == (1, None)
    assert "url 1 2 2 never domain 1 100 0 0 ip 1 off 1 never" in page.text["budget"]


def test_trends_rest_on_the_feed_and_leave_out_a_day_that_one_week_lacks(lake):
    def day(age, **counts):
        listed = [(family, indicator(f"{family}{age}-{n}.example")) for family in counts for n in range(counts[family])]
        lake.load(ago(age), [each for pair in listed for each in naming(*pair)])

    day(8, Fading=10, Growing=2)
    # Only the answers say that these are two files: one is new, and one was listed long ago under another hash.
    hashes = [each for value in ("1" * 32, "1" * 64, "2" * 64) for each in naming("Twins", indicator(value))]
    for age, objects in {30: [indicator("2" * 32)], 8: [indicator("3" * 32)], 1: hashes}.items():
        lake.load(ago(age), objects, "hash")
    for digit in "12":
        summary = {"threat_level": "malicious", "sample_sha256": digit * 64, "md5": digit * 32}
        lake.answer("file", digit * 64, {"response_code": 200, "summary": summary})
    day(2, Fading=50)
    day(1, Fading=6, Growing=3, Fresh=2)
    lake.answer("domain", "fading1-0.example", {"response_code": 200, "data": {"verdict": "malicious"}})
    lake.publish_views()
    text = brief(lake).text
    assert "Fresh 0 2 from 0 Growing 2 3 +50% Twins 0 1 from 0 Fading 10 6 -40%" in text["trends"]
    assert "Compares the 1 day of 7" in text["trends"]
    assert text["findings"].count("1" * 32 + " ") == 1
    assert "Fading 66 Growing 5 Fresh 2" in text["families"]


def test_it_opens_with_sightings_and_watches(ours):
    page = brief(ours)
    assert list(page.text)[:4] == ["top", "sightings", "watched", "totals"]
    assert f"microsoft[.]com domain, first listed {ago(1)}" in page.text["protected"]
    assert (
        f"5 values found in the last 7 days hxxp://acme-login[.]example/{'a' * 90} TLP:AMBER Heron "
        f"4 events from 10.0.0.1, 10.0.0.2 and 1 more, exact match, found {ago(0)}"
    ) in page.text["sightings"]
    order = [
        "c2[.]example 2 events from 10.0.0.1, not listed, but the service calls it malicious, found",
        "acme-login[.]example TLP:AMBER Heron 1 event, possible visit",
        "old[.]example 1 event from 10.0.0.1, exact match, not active (expired)",
    ]
    assert sorted(order, key=page.text["sightings"].index) == order
    assert f"brand : 2 new on {ago(1)} , 2 in 7 days, 2 active quiet : 0 new" in page.text["watched"]
    assert "hxxp://acme-login[.]example/" in page.text["watched"]


def test_a_red_value_is_counted_but_not_shown(ours):
    page = brief(ours)
    assert all("A restricted url value TLP:RED" in page.text[section] for section in ("sightings", "watched"))
    assert "secret" not in page.source


def test_feed_text_stays_text(page):
    assert HOSTILE.replace("\u202e", "\\u202e") in page.text["families"]
    assert 'hxxp://shared[.]example/<script>alert(1)</script>"onload="x' in page.text["findings"]
    assert not {"a", "img", "script"} & {tag for tag, _ in page.tags}


def test_the_page_needs_nothing_else(page):
    assert sum(tag == "svg" for tag, _ in page.tags) == 2
    assert not re.search(r"https?://|href=|url\((?!#)|@import", page.source)
    (policy,) = (found["content"] for _, found in page.tags if found.get("http-equiv") == "Content-Security-Policy")
    assert policy.startswith("default-src 'none';")


def test_a_warehouse_of_old_imports_has_its_chart(lake):
    lake.load(ago(400), [indicator("a.example")])
    lake.publish_views()
    text = brief(lake).text
    assert f"New on {ago(400)} 1" in text["totals"]
    assert "new repeated" in text["days"]


def test_the_command_writes_a_brief_of_an_empty_warehouse_and_calls_synthetic_data_so(page, tmp_path):
    Warehouse.create(str(tmp_path / "demo"), synthetic=True)
    done = Lake(tmp_path / "demo").call("report", "--out", "brief.html")
    assert (done.returncode, done.stderr.splitlines()[-1]) == (0, "Wrote the brief to brief.html.")
    text = Page(tmp_path / "brief.html").text
    assert "No indicators yet." in text["top"]
    assert ("Synthetic data." in text["top"], "ynthetic" in page.source) == (True, False)
    assert "file 0 100 0" in text["budget"]
    assert not re.search(r"\b(None|nan)\b", " ".join(text.values()))


@pytest.mark.parametrize(
    ("part", "whole", "text"),
    [(0, 0, "0%"), (1, 10**6, "<0.1%"), (1, 40, "2.5%"), (999, 1000, "99%"), (7, 7, "100%")],
)
def test_a_share_is_not_rounded_to_none_or_all(part, whole, text):
    assert _share(part, whole) == text
