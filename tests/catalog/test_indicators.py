"""History, revocation, expiry and suppression."""

import shutil
from datetime import timedelta

from tests.lake import ago, comparison, indicator

URL = "http://a.example/x"


def at(age, time="00:00:00"):
    return f"{ago(age)}T{time}Z"


def active_on(lake, age):
    return sorted(value for (value,) in lake.rows("SELECT value FROM active_on(?)", ago(age)))


def test_history_counts_feed_days(lake):
    lake.load(ago(9), [indicator(URL), indicator(URL, id="indicator--other")])
    lake.load(ago(9), [indicator(URL)], feed="hash")
    lake.load(ago(2), [indicator(URL), indicator("http://a.example/X")])
    lake.publish_views()
    assert lake.rows("SELECT value, host, first_seen, last_seen, days_listed FROM indicators ORDER BY first_seen") == [
        (URL, "a.example", ago(9), ago(2), 2),
        ("http://a.example/X", "a.example", ago(2), ago(2), 1),
    ]


def test_without_an_end_each_kind_has_its_lifetime(lake):
    lifetimes = {"hash": 365, "domain": 180, "url": 30, "ip": 30}
    for age, values in {365: ["a" * 64], 180: ["a.example"], 30: [URL, "192.0.2.1"]}.items():
        lake.load(ago(age), list(map(indicator, values)))
    lake.publish_views()
    assert lake.rows("SELECT expires_on, active FROM indicators") == [(ago(0), False)] * 4
    assert (len(active_on(lake, 1)), active_on(lake, 0)) == (4, [])
    lake.configure(**{f"lifetime_{kind}_days": days + 1 for kind, days in lifetimes.items()})
    assert lake.rows("SELECT expires_on, active FROM indicators") == [(ago(-1), True)] * 4


def test_the_newest_version_decides_the_end(lake):
    def named(name, **fields):
        return indicator(f"{name}.example", **fields)

    lake.load(ago(8), [named("shortened", valid_until=at(-99)), named("reopened", valid_until=at(7))])
    lake.load(
        ago(4),
        [
            named("shortened", modified=at(4), valid_until=at(2, "12:00:00")),
            named("reopened"),
            named("far", valid_until="9999-12-31T23:59:59Z"),
            named("void", valid_from=at(-5), valid_until=at(-5)),
            named("later", valid_from=at(-2)),
        ],
    )
    lake.publish_views()
    assert dict(lake.rows("SELECT value, [expires_on::VARCHAR, active::VARCHAR] FROM indicators")) == {
        "shortened.example": [str(ago(2)), "false"],
        "reopened.example": [str(ago(4) + timedelta(180)), "true"],
        "far.example": ["9999-12-31", "true"],
        "void.example": [str(ago(-5)), "false"],
        "later.example": [str(ago(4) + timedelta(180)), "false"],
    }
    assert "shortened.example" in active_on(lake, 2)
    assert active_on(lake, 1) == ["far.example", "reopened.example"]
    assert active_on(lake, -3) == ["far.example", "later.example", "reopened.example"]


def test_active_on_uses_nothing_from_later_days(lake):
    lake.load(ago(50), [indicator(URL), indicator("b.example")])
    lake.load(ago(10), [indicator("b.example", modified=at(10), revoked=True)])
    lake.load(ago(5), [indicator(URL)])
    lake.publish_views()
    assert [active_on(lake, age) for age in (51, 50, 15, 10, 5)] == [[], ["b.example", URL], ["b.example"], [], [URL]]
    assert lake.rows("SELECT last_seen, days_listed FROM active_on(?) WHERE kind = 'url'", ago(30)) == [(ago(50), 1)]


def test_a_suppression_covers_every_spelling_and_survives_a_rebuild(lake):
    lake.load(ago(2), [indicator(URL), indicator("https://A.example/x"), indicator("a.example")])
    lake.publish_views()
    query = "SELECT kind, active, suppression_reason FROM indicators ORDER BY kind"
    done = lake.call("suppress", "hxxp://a[.]example/x", "--reason", "it's ours")
    assert "covers 2 listed values" in done.stderr
    for derived in ("tables", "commits"):
        shutil.rmtree(lake.home / derived)
    assert lake.call("rebuild").returncode == 0
    assert lake.rows(query) == [("domain", True, None), *[("url", False, "it's ours")] * 2]
    assert (len(active_on(lake, 1)), active_on(lake, 0)) == (3, ["a.example"])

    assert lake.call("suppress", URL, "--undo").returncode == 0
    assert lake.rows(query) == [("domain", True, None), *[("url", True, None)] * 2]
    assert lake.rows("SELECT suppressed FROM suppression_history ORDER BY recorded_at") == [(True,), (False,)]
    assert [lake.call("suppress", *wrong).returncode for wrong in ([URL], ["x", "--reason", "y"])] == [2, 2]


def test_suppressing_one_hash_names_the_files_others(lake):
    lake.load(ago(1), [indicator(f"[{comparison('a' * 32)} OR {comparison('b' * 64)}]")])
    lake.publish_views()
    assert f"also listed as {'b' * 64}" in lake.call("suppress", "A" * 32, "--reason", "signed by us").stderr
