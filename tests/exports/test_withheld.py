import hashlib
from collections import Counter
from datetime import UTC, datetime, time

import pytest

from ioclake.exports import FORMATS, Filters
from tests.exports.samples import url_answer, url_indicator
from tests.lake import Lake, ago, comparison, indicator

EMPTY = [hashlib.new(name).hexdigest() for name in ("md5", "sha1", "sha256", "sha512")]
PRIVATE = ["10.1.2.3", "fe80::1", "printer.local", "http://192.168.1.1/x", "http://intranet/x", r"\\10.1.2.3\c$\x"]
WITHHELD = {
    "suppressed.example": "suppressed",
    "https://SHARED.example/ours": "suppressed",
    "revoked.example": "revoked",
    "10.9.9.9": "revoked",
    "http://old.example/": "expired",
    "ended.example": "expired",
    "early.example": "not_started",
    "http://cleaned.example/": "benign",
    "conditional.example": "conditional",
    "http://conditional.example/": "conditional",
    "/index.php": "no_host",
    **dict.fromkeys(EMPTY, "empty_file"),
    **dict.fromkeys(PRIVATE, "private"),
}
EXPORTED = ["c" * 64, "http://relisted.example/", "http://same-day.example/", "https://shared.example/bad.exe"]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("mixed") / "lake")
    plain = [*EMPTY, *PRIVATE, *EXPORTED[1:], "suppressed.example", "https://SHARED.example/ours"]
    conditions = ["c" * 64, "conditional.example", "http://conditional.example/"]
    lake.load(ago(40), [indicator("http://old.example/")])
    lake.load(
        ago(5),
        [
            *map(indicator, [*plain, "http://cleaned.example/"]),
            *(indicator(f"[{comparison(value)}] AND [process:name = 'x']") for value in conditions),
            *(indicator(value, revoked=True) for value in ("revoked.example", "10.9.9.9")),
            indicator("ended.example", valid_until=f"{ago(1)}T00:00:00Z"),
            indicator("early.example", valid_from=f"{ago(-2)}T00:00:00Z"),
            url_indicator("/index.php"),
        ],
    )
    lake.load(ago(2), [indicator("http://relisted.example/")])
    for name, age in (("cleaned", 4), ("relisted", 4), ("same-day", 5)):
        lake.answer("url", f"http://{name}.example/", url_answer("clean"), datetime.combine(ago(age), time(12), UTC))
    # Neither covers the bad URL on that host.
    lake.answer("domain", "shared.example", {"response_code": 200, "data": {"verdict": "benign"}})
    for value in ("shared.example", "suppressed.example", "http://shared.example/ours"):
        lake.suppress(value, "ours")
    lake.publish_views()
    return lake


def test_each_withheld_indicator_has_one_reason(mixed):
    assert sorted(mixed.rows("SELECT value, reason FROM withheld")) == sorted(WITHHELD.items())


def test_the_rest_is_exported_and_no_host_with_it(mixed, write):
    assert write(mixed, "list").path.read_text().splitlines() == EXPORTED
    assert mixed.rows("SELECT count(*) FROM indicators") == [(len(EXPORTED) + len(WITHHELD),)]


@pytest.mark.parametrize("format", [format for format in FORMATS if format not in ("rpz", "urls")])
def test_every_format_withholds_the_same(mixed, write, format):
    assert write(mixed, format)[:2] == (len(EXPORTED), Counter(WITHHELD.values()))


@pytest.mark.parametrize("format", ["list", "misp"])
@pytest.mark.parametrize(
    ("filters", "written", "withheld"),
    [
        (Filters(kinds=["sha256", "md5"]), 1, {"empty_file": 2}),
        (Filters(verdicts=["benign"]), 2, {"benign": 1}),
        (Filters(kinds=["sha256"], verdicts=["none"]), 1, {"empty_file": 1}),
        (Filters(first_day=ago(2)), 1, {}),
        (Filters(last_day=ago(40)), 0, {"expired": 1}),
    ],
)
def test_filters_narrow_both_counts(mixed, write, format, filters, written, withheld):
    assert write(mixed, format, filters)[:2] == (written, withheld)


def test_the_command_prints_the_counts(mixed, tmp_path):
    done = mixed.call("export", "list", "--out", "out", "--kind", "URL, ipv6", "--kind", "sha256", "--from", ago(5))
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr.splitlines() == [
        "Wrote 4 indicators to out.",
        "Withheld 9: 4 private, 1 benign, 1 conditional, 1 empty_file, 1 no_host, 1 suppressed.",
    ]
    assert (tmp_path / "out").read_text().splitlines() == EXPORTED
