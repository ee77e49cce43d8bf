"""What a suppression covers."""

import ipaddress
import random
import shutil
from datetime import timedelta

import pytest

from ioclake import calendar
from ioclake.catalog.views import open_views
from ioclake.curation.rules import parse_rule
from ioclake.curation.suppressions import (
    _VIEWS,
    Terms,
    _as_listed,
    _covered,
    suppress_set,
    suppress_value,
    too_narrow,
    undo_value,
)
from ioclake.errors import UsageError
from ioclake_pipelines.publish.indicators import publish_indicators
from tests.exports.samples import url_indicator
from tests.lake import Lake, ago, bundle, comparison, indicator

FED = ["a" * 32, "a" * 40, "a" * 64]
REPORTED = ["b" * 32, "b" * 64]
IN_RANGE = ["203.0.113.0", "203.0.113.255", "http://203.0.113.9:81/x", "http://3405803786/y", "::ffff:203.0.113.5"]
IN_RANGE_6 = ["2001:db8::7", "2001:db8:ffff:1:2:3:4:5", "http://[2001:db8::]/x"]
UNC_PATH = r"\\files.example.com\x"
UNDER = [
    "example.com",
    "a.b.example.com",
    "*.c.example.com",
    "https://www.example.com/x",
    "http://example.com/",
    UNC_PATH,
]
NEAR = [
    *("203.0.112.255", "203.0.114.0", "2001:db9::", "203.0.113.9.other.example", "c" * 64, "bücher.example"),
    *("notexample.com", "example.com.other.example", "http://other.example/example.com", "http://198.51.100.7/1"),
]


def list_all(lake):
    one_file = indicator(f"[{' OR '.join(map(comparison, FED))}]")
    values = [*REPORTED, *IN_RANGE, *IN_RANGE_6, *UNDER, *NEAR]
    lake.load(ago(1), [one_file, *(url_indicator(v) if v == UNC_PATH else indicator(v) for v in values)])
    summary = {"threat_level": "malicious", "md5": REPORTED[0], "sample_sha256": REPORTED[1]}
    lake.answer("file", REPORTED[1], {"response_code": 200, "summary": summary})
    lake.publish_views()
    return lake


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return list_all(Lake(tmp_path_factory.mktemp("listed") / "lake"))


@pytest.fixture(scope="module")
def views(original):
    with open_views(original.warehouse, original.settings, _VIEWS) as connection:
        yield connection


@pytest.fixture
def listed(original, tmp_path):
    return Lake(shutil.copytree(original.home, tmp_path / "copy"))


def suppressed(lake):
    return {value for (value,) in lake.rows("SELECT value FROM indicators WHERE suppressed AND NOT active")}


def suppress(lake, text, reason="ours", with_urls=False):
    return " ".join(suppress_value(lake.warehouse, lake.settings, text, reason, with_urls=with_urls))


@pytest.mark.parametrize(
    ("text", "with_urls", "covered"),
    [
        ("203.0.113[.]0/24", False, IN_RANGE),
        ("2001:DB8::/32", False, IN_RANGE_6),
        ("203.0.113.9/32", False, ["http://203.0.113.9:81/x"]),
        ("*.Example.com", False, UNDER),
        ("*.bücher.example", False, ["bücher.example"]),
        ("example.com", False, ["example.com"]),
        ("example.com", True, ["example.com", "http://example.com/"]),
        ("198.51.100.7/1", False, ["http://198.51.100.7/1"]),
        (FED[0], False, FED),
        (FED[2], False, FED),
        (REPORTED[0], False, REPORTED),
    ],
)
def test_what_each_scope_covers(views, text, with_urls, covered):
    assert _covered(views, [_as_listed(views, text, with_urls)]) == len(covered)
    assert {value for (value,) in views.sql("SELECT value FROM covered").fetchall()} == set(covered)


def test_later_listings_are_covered_from_the_moment_they_are_published(lake):
    for text in ("203.0.113.0/24", "*.example.com", FED[0], REPORTED[0]):
        assert "covers 0 listed values" in suppress(lake, text)
    covered = {*IN_RANGE, *UNDER, *FED, *REPORTED}
    assert suppressed(list_all(lake)) == covered
    lake.load(ago(2), [indicator("new.example.com")])
    publish_indicators(lake.warehouse, lake.settings)
    assert suppressed(lake) == {*covered, "new.example.com"}
    assert lake.rows("SELECT suppression_reason FROM lookup('new.example.com') WHERE match = 'exact'") == [("ours",)]
    assert {value for (value,) in lake.rows("SELECT value FROM active_on(?)", ago(0))} == {*IN_RANGE_6, *NEAR}


def test_ranges_agree_with_pythons_own(lake):
    chance = random.Random(1)
    networks, addresses = [], set()
    for version, bits in [(ipaddress.IPv4Network, 32), (ipaddress.IPv6Network, 128)] * 40:
        # Runs of zeros, so that `::` stands everywhere.
        number = (
            sum(chance.choice([0, chance.getrandbits(16)]) << shift for shift in range(0, bits, 16)) | 1 << bits - 9
        )
        networks.append(network := version((number, chance.randint(bits // 2, bits - 1)), strict=False))
        addresses |= {network[0] - 1, network[0], network[-1], network[-1] + 1}
    lake.load(ago(1), [indicator(str(address)) for address in addresses])
    lake.publish_views()
    suppress_set(lake.warehouse, lake.settings, "ranges", [parse_rule(str(network)) for network in networks], "")
    assert suppressed(lake) == {str(a) for a in addresses if any(a in network for network in networks)}


def test_overlapping_suppressions_give_one_row_and_are_lifted_one_by_one(listed):
    suppress(listed, "a.b.example.com", "its own")
    suppress(listed, "*.example.com", "the wildcard")
    query = "SELECT suppression_reason FROM indicators WHERE value = 'a.b.example.com'"
    assert listed.rows(query) == [("its own",)]
    assert "Other suppressions still cover 1" in undo_value(listed.warehouse, listed.settings, "a.b.example.com")[1]
    assert listed.rows(query) == [("the wildcard",)]
    assert "covered by *.example.com" in undo_value(listed.warehouse, listed.settings, "a.b.example.com")[0]
    with pytest.raises(UsageError, match="not suppressed"):
        undo_value(listed.warehouse, listed.settings, "www.example.com")


@pytest.mark.parametrize(
    "text",
    [
        *("203.0.113.9/24", "203.0.113.0/33", "203.0.113.*", "203.0.113.1-203.0.113.9", "203.0.113.0/24 office"),
        *("2001:db8::/129", "fe80::/129", "www*.example.com", "https://*.example.com/", "example.com/*", "*"),
    ],
)
def test_what_would_cover_nothing_that_was_meant_is_refused(text):
    with pytest.raises(UsageError):
        parse_rule(text)


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["a.example", "--from", "x"],
        ["--name", "x"],
        [FED[0], "--with-urls", "--reason", "x"],
        ["--name", "x", "--undo"],
        ["a.example", "--reason", "x", "--until", "2020-01-01"],
    ],
)
def test_wrong_usage_records_nothing(original, arguments):
    assert original.call("suppress", *arguments).returncode == 2
    assert not list(original.home.glob("raw/suppressions/*"))


def test_an_undo_works_after_the_clock_was_ahead(listed, monkeypatch):
    ahead = calendar.now() + timedelta(days=3)
    with monkeypatch.context() as patch:
        patch.setattr(calendar, "now", lambda: ahead)
        suppress(listed, "example.com")
    assert suppressed(listed) == {"example.com"}
    undo_value(listed.warehouse, listed.settings, "example.com")
    assert suppressed(listed) == set()


def test_the_releases_suppressions_keep_their_scope_and_are_named(release, tmp_path):
    def named():
        with open_views(lake.warehouse, lake.settings) as connection:
            return [sentence.split()[3] for sentence in too_narrow(connection)]

    lake = Lake(tmp_path / "old", create=False)
    one_file = indicator(f"[{' OR '.join(map(comparison, FED))}]")
    (tmp_path / "day.json").write_bytes(bundle([one_file, indicator("203.0.113.9"), indicator("example.com")]))
    assert lake.cli("import", "day.json", "--feed", "url", "--date", ago(1), variables=release).returncode == 0
    for text in ("203.0.113.0/24", "*.example.com", "203.0.113.*", FED[0]):
        assert lake.cli("suppress", text, "--reason", "ours", variables=release).returncode == 0
    assert lake.call("upgrade").returncode == 0
    assert (suppressed(lake), named()) == ({FED[0]}, ["*.example.com", "203.0.113.*", "203.0.113.0/24"])
    status = lake.call("status")
    assert "203.0.113.0/24 looks like a range" in " ".join((status.stdout + status.stderr).split())

    assert lake.call("suppress", "203.0.113.*", "--undo").returncode == 0
    assert lake.call("suppress", "203.0.113.0/24", "--reason", "ours").returncode == 0
    assert (suppressed(lake), named()) == ({FED[0], "203.0.113.9"}, ["*.example.com"])


def test_a_sets_entry_never_covers_across_a_public_suffix(lake):
    ours = ["github.io", "www.ours.github.io", "console.amazonaws.com", "a.example.co.uk"]
    tenants = ["https://other.github.io/x", "*.github.io", "bucket.s3.amazonaws.com", "stranger.co.uk"]
    lake.load(ago(1), list(map(indicator, ours + tenants)))
    lake.publish_views()
    rules = [
        parse_rule(f".{name}") for name in ("github.io", "ours.github.io", "amazonaws.com", "co.uk", "example.co.uk")
    ]
    assert "covers 4 listed values" in suppress_set(lake.warehouse, lake.settings, "popular", rules, "")[0]
    assert suppressed(lake) == set(ours)
    suppress(lake, "*.co.uk")
    assert suppressed(lake) == {*ours, "stranger.co.uk"}


def test_a_suppression_has_an_author_and_ends_by_itself(listed, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "ann")
    suppress_value(listed.warehouse, listed.settings, "*.example.com", "wide", with_urls=False, terms=Terms(ago(-1)))
    assert (
        listed.call("suppress", "example.com", "--reason", "own", "--until", ago(0), "--author", "Bo").returncode == 0
    )
    assert listed.rows("SELECT author, until FROM suppressions ORDER BY until") == [("Bo", ago(0)), ("ann", ago(-1))]
    assert "example.com" not in {value for (value,) in listed.rows("SELECT value FROM active_on(?)", ago(-1))}
    assert "example.com" in {value for (value,) in listed.rows("SELECT value FROM active_on(?)", ago(-2))}
    query = "SELECT suppression_reason, (SELECT count(*) FROM suppressions) FROM indicators WHERE value = 'example.com'"
    for days, expected in enumerate([("own", 2), ("wide", 1), (None, 0)]):
        with open_views(listed.warehouse, listed.settings, ["indicators", "suppressions"]) as connection:
            connection.execute(f"CREATE OR REPLACE TEMP MACRO now() AS TIMESTAMPTZ '{ago(-days)} 23:59:00Z'")
            assert connection.sql(query).fetchall() == [expected]


def test_repeating_an_interrupted_undo_finishes_its_work(listed, tmp_path):
    def exported():
        return "notexample.com" in next((tmp_path / "out").glob("*.txt")).read_text().split()

    listed.configure(exports=("list",), export_dir=str(tmp_path / "out"))
    listed.call("suppress", "notexample.com", "--reason", "ours")
    undo_value(listed.warehouse, listed.settings, "notexample.com")  # the command's first step alone
    assert not exported()
    done = listed.call("suppress", "notexample.com", "--undo")
    assert (done.returncode, exported()) == (0, True), done.stderr


def test_a_range_covers_the_listed_ranges_inside_it(lake):
    inside, others = ["203.0.113.0/24", "203.0.113.128/25", "2001:db8:1::/48"], ["203.0.112.0/23", "198.51.100.0/25"]
    lake.load(ago(1), [indicator(f"[ipv{6 if ':' in one else 4}-addr:value = '{one}']") for one in inside + others])
    lake.publish_views()
    suppress_set(lake.warehouse, lake.settings, "ours", list(map(parse_rule, ["203.0.113.0/24", "2001:db8::/32"])), "")
    assert suppressed(lake) == set(inside)
