"""`--related`: the malicious values that no feed lists."""

import json
from datetime import timedelta

import pytest

from ioclake import calendar
from ioclake.catalog.indicators.tlp import TLP_1_IDS
from ioclake.curation.suppressions import suppress_value
from ioclake.exports import Filters
from tests.exports.consumers import complaints, csv_rows
from tests.exports.test_misp import events
from tests.lake import Lake, ago, indicator

OPEN, SECRET = "1" * 64, "2" * 64
DROPPED, OURS, OURS_MD5 = "3" * 64, "4" * 64, "4" * 32
RELATED = Filters(related=True)
ADDED = {DROPPED, "c2.example"}


@pytest.fixture(scope="module")
def pivoted(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("pivoted") / "lake")
    lake.load(ago(2), [indicator(OPEN), indicator(SECRET, object_marking_refs=[TLP_1_IDS["red"]])])
    dropped = [{"sha256": DROPPED}, {"sha256": OURS, "md5": OURS_MD5}]
    for sample, names in ((OPEN, ["c2", "odd", "old", "www.ours", "contacted"]), (SECRET, ["c2", "secret"])):
        data = {
            "summary": {"sample_sha256": sample, "threat_level": "malicious"},
            "network": {"dns": [{"request": f"{name}.example"} for name in names]},
            "dropped": [file | {"threat_level": "malicious"} for file in dropped],
        }
        lake.answer("file", sample, {"response_code": 200, "data": data})
    for name, age in {"c2": 0, "odd": 0, "old": 200, "www.ours": 0, "secret": 0}.items():
        answer = {"response_code": 200, "data": {"verdict": "suspicious" if name == "odd" else "malicious"}}
        lake.answer("domain", f"{name}.example", answer, calendar.now() - timedelta(days=age, minutes=1))
    for rule in ("*.ours.example", OURS_MD5):
        suppress_value(lake.warehouse, lake.settings, rule, "ours", with_urls=False)
    lake.publish_views()
    return lake


def test_only_the_option_adds_them_and_the_same_reasons_withhold_them(pivoted, write):
    assert write(pivoted, "list").path.read_text().split() == [OPEN]
    exported = write(pivoted, "list", RELATED)
    assert set(exported.path.read_text().split()) == {OPEN, *ADDED}
    # The red file, and the name that only it led to.
    assert exported.withheld == {"suppressed": 3, "tlp": 2, "expired": 1}


def test_filters_narrow_them_too(pivoted, tmp_path):
    done = pivoted.call("export", "csv", "--out", "out", "--related", "--where", "kind = 'domain'", "--from", ago(1))
    assert done.returncode == 0, done.stderr
    (row,) = csv_rows(tmp_path / "out")
    assert (row["value"], row["verdict"], row["first_seen"], row["days_listed"]) == ("c2.example", "malicious", "", "0")


def test_each_format_carries_them(pivoted, write):
    bundle = json.loads(write(pivoted, "stix", RELATED).path.read_bytes())
    assert complaints(bundle) == []
    assert {item["name"] for item in bundle["objects"] if item["type"] == "indicator"} == {OPEN, *ADDED}
    feed = events(write(pivoted, "misp", RELATED, to="feed").path)
    assert {a.value for event in feed if "no feed lists" in event.info for a in event.attributes} == ADDED
    assert "c2.example\tIntel::DOMAIN\tioclake\tNot listed" in write(pivoted, "zeek", RELATED).path.read_text()
    assert "\nc2.example CNAME .\n" in write(pivoted, "rpz", RELATED).path.read_text()
