"""Where the quota goes: kept requests, sightings, watches, then the newest."""

import io
import shutil
import sys
from datetime import timedelta

import msgspec
import pytest

from ioclake import calendar
from ioclake.catalog.indicators.tlp import TLP_1_IDS
from ioclake.curation.watches import set_watch
from ioclake.quota.spending import account_today
from ioclake_pipelines.enrichment import planning
from ioclake_pipelines.enrichment.prose import values_in
from ioclake_pipelines.enrichment.requested import MAX_VALUES
from tests.enrichment.spending import asked, counts, listed, spend, urls
from tests.lake import Lake, ago, comparison, indicator

RED = {"object_marking_refs": [TLP_1_IDS["red"]]}


@pytest.fixture
def lake(lake, sim):
    return lake.configure(sim, budget_domain=0, budget_ip=0, reserve_share=0)


def watch(lake, condition, name="ours"):
    set_watch(lake.warehouse, lake.settings, name, condition)


def contacting(sha256, *names):
    network = {"domains": [{"domain": name} for name in names]}
    return {"response_code": 200, "summary": {"threat_level": "malicious", "sample_sha256": sha256}, "network": network}


def test_every_watched_indicator_that_fits_is_answered_on_a_day_of_10000(lake, sim):
    watched = [f"http://h{number % 9}.example/acme/{number}" for number in range(90)]
    listed(lake.configure(budget_url=100, reserve_share=0.1), [*urls(9910), *watched])
    watch(lake, "value ILIKE '%ACME%'")
    spend(lake)
    assert sorted(asked(sim)) == sorted(watched)
    assert counts(lake, view="watched") == {"answered": 90}


def test_requests_go_first_then_sightings_then_watches_then_the_newest(lake, sim, tmp_path):
    mine, seen, watched, new, old = (f"http://{name}.example/a" for name in ("mine", "seen", "acme", "new", "old"))
    for age, values in {4: [seen, "http://cdn.example/a"], 3: [watched], 2: [old], 1: [new]}.items():
        lake.load(ago(age), list(map(indicator, values)))
    lake.publish_views()
    watch(lake, "host IN ('acme.example', 'seen.example')")
    (tmp_path / "proxy.log").write_text(f"GET {seen}\nGET http://cdn.example/a\n")
    lake.call("hunt", tmp_path / "proxy.log", "--record")
    lake.suppress("http://cdn.example/a", "ours")
    spend(lake.configure(budget_url=0), mine)
    assert lake.rows(
        "SELECT value, reason, priority, priority_reason FROM backlog WHERE priority < 4 ORDER BY 3, 1"
    ) == [
        (mine, "request", 1, "request"),
        (seen, "indicator", 2, "sighting"),
        ("seen.example", "pivot", 2, "sighting"),
        ("acme.example", "pivot", 3, "watch ours"),
        (watched, "indicator", 3, "watch ours"),
    ]

    lines = [line.split() for line in lake.configure(budget_url=2).call("enrich", "--dry-run").stdout.splitlines()]
    assert ["1", "request", "url", "1", "1"] in lines
    assert ["2", "sighting", "url", "1", "1"] in lines
    assert ["3", "watch", "ours", "url", "1", "0"] in lines

    spend(lake.configure(budget_url=4, budget_domain=2))
    assert asked(sim) == [mine, seen, "seen.example", watched, "acme.example", new]


def test_the_pivots_of_a_watched_file_go_before_other_hosts_in_the_same_run(lake, sim):
    sim.answers["file", "a" * 64] = contacting("a" * 64, "c2.example")
    lake.load(ago(3), [indicator("a" * 64)])
    listed(lake, ["listed.example", *urls(3)])
    watch(lake, "kind = 'sha256'")
    spend(lake.configure(budget_url=0, budget_domain=2))
    assert asked(sim) == ["a" * 64, "c2.example", "listed.example"]


def test_a_watched_value_keeps_its_priority_after_an_outage(lake, sim):
    listed(lake, ["http://acme.example/"], age=2)
    watch(lake, "value LIKE '%acme%'")
    sim.fail("server_error", times=4)
    assert spend(lake).failures
    listed(lake, urls(5))
    spend(lake.configure(budget_url=5))
    assert counts(lake, view="watched") == {"answered": 1}


def test_planning_from_the_newest_days_alone_asks_what_the_whole_backlog_would(lake, sim, tmp_path, monkeypatch):
    sim.answers["file", "a" * 64] = contacting("a" * 64, "c2.example")
    lake.load(ago(9), list(map(indicator, ["a" * 64, "http://acme.example/", "old.example", *urls(3, "oldest")])))
    lake.load(ago(5), list(map(indicator, urls(3, "older"))))
    listed(lake, [f"http://new.example/{number}" for number in range(3)] + [f"{n:0128x}" for n in range(400)])
    watch(lake, "kind = 'sha256' OR value LIKE '%acme%'")
    lake.configure(budget_file=1, budget_url=7, budget_domain=7)
    twin = Lake(shutil.copytree(lake.home, tmp_path / "twin"))
    twin.settings = msgspec.structs.replace(lake.settings, home=str(twin.home))
    spend(twin)
    whole = asked(sim)
    monkeypatch.setattr(planning, "RECENT_INDICATORS", 1)
    assert planning.recent_days(lake.warehouse, lake.settings, account_today(lake.warehouse, lake.settings)) == ago(1)
    spend(lake)
    assert len(whole) == 15
    assert sorted(asked(sim)[15:]) == sorted(whole)


def test_one_url_a_host_goes_before_any_hosts_second_also_across_runs(lake, sim):
    listed(lake, [*(f"http://big.example/{number}" for number in range(200)), *urls(5)])
    for budget in (4, 6):
        spend(lake.configure(budget_url=budget))
    assert len({value.split("/")[2] for value in asked(sim)}) == sim.count() == 6


def test_nothing_red_is_sent_nor_any_pivot_from_it_unless_a_person_discloses_it(lake, sim):
    file, other_file, shared_md5 = "a" * 64, "b" * 64, "b" * 32
    sim.answers["file", file] = contacting(file, "c2.example")
    red = [file, other_file, "http://secret.example/a", "red.example", "192.0.2.9"]
    others = ["HTTP://SECRET.example/a", f"[{comparison(other_file)} OR {comparison(shared_md5)}]"]
    sim.fail("no_data", subject=shared_md5)
    listed(lake.configure(budget_domain=9, budget_ip=9), [*(indicator(value, **RED) for value in red), *others])
    watch(lake, "true")
    spend(lake)
    assert asked(sim) == [shared_md5]
    spend(lake, file, disclose=True)
    spend(lake)
    assert asked(sim) == [shared_md5, file]


def test_requests_that_the_budget_cannot_cover_go_first_the_next_day_and_only_once(lake, sim, monkeypatch):
    mine = urls(5, "mine")
    listed(lake.configure(budget_url=2), [*urls(4), mine[3]])
    assert "3 could not be asked. Each is kept" in spend(lake, *mine).notes[0]
    spend(lake, mine[0], mine[4])  # one that is answered, and one that is kept already
    start = calendar.now()
    for days in (1, 2, 3):
        monkeypatch.setattr(calendar, "now", lambda days=days: start + timedelta(days))
        spend(lake)
    days = [set(asked(sim)[first : first + 2]) for first in range(0, 8, 2)]
    assert days[:3] == [set(mine[:2]), set(mine[2:4]), {mine[4], mine[0]}]
    assert days[3] < set(urls(4))


def test_requests_that_meet_a_spent_quota_are_kept_until_dropped(lake, sim):
    sim.quotas["url"] = 1
    assert "2 could not be asked" in spend(lake, *urls(3)).notes[0]
    assert counts(lake, "priority_reason", "backlog") == {"request": 2}
    assert "Dropped 2 kept requests" in lake.call("enrich", "--drop-kept").stderr
    assert counts(lake, "priority_reason", "backlog") == {}


def test_prose_gives_one_reading_of_each_value_and_no_file_names():
    values, passed_over = values_in(
        "The lure invoice.pdf (see hxxps://evil[.]com/a?b=1), e.g. from bad[.]example and shop.co.uk:8443,\n"
        f"calls 203.0.113.7.\nIts MD5 is {'A' * 32}.\nhttp://odd.example/a(1)\n"
    )
    assert [value.value for value in values] == [
        "https://evil.com/a?b=1",
        "bad.example",
        "shop.co.uk",
        "203.0.113.7",
        "a" * 32,
        "http://odd.example/a(1)",
    ]
    assert passed_over == ["invoice.pdf", "e.g"]


def test_ranges_and_file_names_in_a_list_are_named_and_not_asked_about():
    values, passed_over = values_in(
        "2001:db8::/32\nBlock 203.0.113.0/24.\nloader.exe\nbad.web.za\nпример.рф\nodd[.]bit"
    )
    assert [value.value for value in values] == ["bad.web.za", "xn--e1afmkfd.xn--p1ai", "odd.bit"]
    assert passed_over == ["2001:db8::/32", "203.0.113.0/24", "loader.exe"]


@pytest.mark.parametrize("delimiter", ",;|\t")
def test_a_url_in_a_table_ends_with_its_cell(delimiter):
    rows = ["Our export", "url~first seen", "http://a.example/x~2026-01-02", '"http://b.example/1,2"~2026-01-02']
    values, _ = values_in("\r\n".join([*rows, "", "http://c.example/1,2,3"]).replace("~", delimiter))
    assert [value.value for value in values] == ["http://a.example/x", "http://b.example/1,2", "http://c.example/1,2,3"]


@pytest.mark.parametrize(
    ("text", "status", "sent"),
    [
        ("Block hxxp://bücher[.]example/a, and http://bücher.example/a again.", 0, ["http://bücher.example/a"]),
        ("Nothing here.", 2, []),
        ("\n".join(f"{number:032x}" for number in range(MAX_VALUES + 1)), 2, []),
    ],
    ids=["prose", "no value", "too many"],
)
def test_enrich_reads_standard_input_and_never_falls_back_to_the_backlog(lake, sim, monkeypatch, text, status, sent):
    listed(lake, urls(2))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode("utf-16"))))
    assert lake.call("enrich", "-", "--yes").returncode == status
    assert asked(sim) == sent
