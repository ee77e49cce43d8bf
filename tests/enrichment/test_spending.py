"""Each spending rule, proven by what the simulator was sent."""

import signal
from collections import Counter
from datetime import timedelta

import pytest

from ioclake import calendar
from ioclake.quota.ledger import Outcome
from ioclake.quota.spending import account_today
from ioclake.settings import Secret
from ioclake_pipelines.enrichment import reports
from ioclake_pipelines.enrichment.sending import ROUND
from ioclake_pipelines.service.transport import ATTEMPTS
from tests.enrichment.spending import asked, listed, send, spend, stored, urls
from tests.lake import ago, comparison, indicator, wait_for

MD5, SHA1, SHA256 = "a" * 32, "b" * 40, "c" * 64


@pytest.fixture
def lake(lake, sim):
    return lake.configure(sim, budget_domain=0, budget_ip=0)


def states(lake):
    return {
        value: (state, verdict)
        for value, state, verdict in lake.rows("SELECT value, enrichment, verdict FROM indicators")
    }


def file_answer(level="malicious", **rest):
    summary = {"threat_level": level, "md5": MD5, "sha1": SHA1, "sample_sha256": SHA256}
    return {"response_code": 200, "summary": summary, **rest}


def pattern(joint, *values):
    return f"[{f' {joint} '.join(map(comparison, values))}]"


def test_the_budget_holds_across_reruns_and_a_share_is_kept_for_people(lake, sim):
    listed(lake.configure(budget_url=20), urls(40))
    spend(lake)
    spend(lake)
    assert sim.count() == 18
    done = spend(lake, *urls(3, "mine"))
    assert sorted(asked(sim)[18:]) == urls(2, "mine")
    assert "1 could not be asked" in done.notes[0]
    assert Counter(states(lake).values())["pending", None] == 22


def test_a_persons_questions_come_out_of_the_same_budget(lake, sim):
    listed(lake.configure(budget_url=10), urls(20))
    spend(lake, *urls(6, "mine"))
    spend(lake)
    assert sim.count() == 10


def test_the_budget_starts_anew_each_utc_day(lake, sim, monkeypatch):
    lake.configure(budget_url=3, reserve_share=0)
    send(lake, urls(9))
    tomorrow = calendar.now() + timedelta(days=1)
    monkeypatch.setattr(calendar, "now", lambda: tomorrow)
    send(lake, urls(9))
    assert sim.count() == 6


def test_the_newest_indicators_go_first_then_pivots(lake, sim):
    lake.configure(budget_url=4, budget_domain=3, reserve_share=0)
    listed(lake, [*urls(4, "old"), "old.example"], age=5)
    listed(lake, urls(4, "new"))
    spend(lake)
    assert sorted(asked(sim, "url")) == urls(4, "new")
    first, *pivots = asked(sim, "domain")
    assert first == "old.example"
    assert [host[:3] for host in pivots] == ["new", "new"]
    assert lake.rows("SELECT value FROM indicators WHERE kind = 'domain'") == [("old.example",)]


def test_one_enrich_follows_pivots_one_step_and_never_to_private_hosts(lake, sim):
    hosts = ["203.0.113.9", "10.1.2.3", "127.0.0.1", "169.254.1.1", "fe80::1", "2001:db8::7", "192.168.0.5"]
    names = [{"domain": name} for name in ("c2.example", "wpad", "printer.local", "db.corp")]
    sim.answers["file", SHA256] = file_answer(network={"hosts": hosts, "domains": names})
    private = ["http://0x7f.1/a", "http://intranet/a", "172.20.0.1", r"\\server\share"]
    listed(lake.configure(budget_domain=50, budget_ip=50), [SHA256, "http://198.51.100.4:81/x", *private])
    spend(lake)
    spend(lake)
    assert asked(sim, "url") == ["http://198.51.100.4:81/x"]
    assert asked(sim, "domain") == ["c2.example"]
    assert sorted(asked(sim, "ip_v2")) == ["198.51.100.4", "2001:db8::7", "203.0.113.9"]
    assert [states(lake)[value] for value in private] == [("skipped", None)] * 4


@pytest.mark.parametrize(
    "objects", [[pattern("OR", MD5, SHA1, SHA256)], [pattern("AND", SHA256, MD5, SHA1)], [MD5, SHA1, SHA256]]
)
def test_one_file_costs_one_request_and_each_hash_gets_the_verdict(lake, sim, objects):
    sim.answers["file", SHA256] = file_answer()
    listed(lake, objects)
    spend(lake)
    spend(lake)
    assert asked(sim) == [SHA256]
    assert states(lake) == dict.fromkeys([MD5, SHA1, SHA256], ("answered", "malicious"))


def test_a_file_with_no_data_is_not_asked_about_under_its_other_hashes(lake, sim):
    sim.fail("no_data")
    listed(lake, [pattern("OR", MD5, SHA1, SHA256)])
    spend(lake)
    spend(lake)
    assert asked(sim) == [SHA256]
    assert set(states(lake).values()) == {("no_data", None)}


def test_different_files_in_one_pattern_are_each_asked_about(lake, sim):
    sim.answers["file", SHA256] = file_answer()
    listed(lake, [pattern("OR", "1" * 32, "2" * 32, "3" * 64), pattern("OR", "4" * 32, SHA256)])
    spend(lake)
    assert states(lake)["4" * 32] == ("pending", None)  # the answer gave another MD5
    spend(lake)
    assert sorted(asked(sim)) == ["1" * 32, "2" * 32, "3" * 64, "4" * 32, SHA256]


def test_revoked_values_and_sha512_are_never_sent(lake, sim):
    listed(lake, [indicator("http://gone.example/", revoked=True), "d" * 128])
    spend(lake.configure(budget_domain=9))
    assert "was not sent" in spend(lake, "d" * 128, "10.0.0.1").notes[1]
    assert sim.count() == 0
    assert set(states(lake).values()) == {("skipped", None)}


def test_only_a_doubtful_old_answer_is_asked_for_again_when_listed_anew(lake, sim):
    cases = {"clean": 9, "unknown": 9, "malicious": 9, "suspicious": 9}
    for level, age in [*cases.items(), ("clean", 5)]:
        body = {"response_code": 200, "data": {"threat_level": level}}
        lake.answer("url", f"http://{level}{age}.example/", body, calendar.now() - timedelta(days=age))
    lake.answer("url", "http://quiet.example/", body, calendar.now() - timedelta(days=9))
    listed(lake, ["http://quiet.example/"], age=10)
    listed(lake, [f"http://{level}9.example/" for level in cases] + ["http://clean5.example/"])
    spend(lake)
    spend(lake)
    assert sorted(asked(sim)) == ["http://clean9.example/", "http://unknown9.example/"]
    spend(lake, "http://malicious9.example/")
    assert sim.count() == 3


def test_no_data_is_asked_again_once_after_seven_days(lake, sim):
    for name, ages in {"once": [8], "recent": [6], "twice": [20, 10]}.items():
        for age in ages:
            lake.answer("url", f"http://{name}.example/", b"", calendar.now() - timedelta(days=age), Outcome.NO_DATA)
    listed(lake, [f"http://{name}.example/" for name in ("once", "recent", "twice")])
    spend(lake)
    assert asked(sim) == ["http://once.example/"]


def test_a_spent_quota_or_no_access_stops_that_endpoint_for_the_day(lake, sim):
    sim.codes_in, sim.quotas, sim.no_access = "body", {"url": 0}, {"file"}
    listed(lake.configure(budget_domain=9), [*urls(5), SHA256, "e" * 64])
    done = spend(lake)
    spend(lake)
    assert (sim.count("url"), sim.count("file"), sim.count("domain")) == (1, 1, 5)
    assert not done.failures
    assert "quota for url queries is spent" in " ".join(done.notes)
    assert set(states(lake).values()) == {("pending", None)}

    sim.no_access = set()
    spend(lake, SHA256)  # a person's question shows that access is back
    spend(lake)
    assert states(lake)["e" * 64][0] == "answered"


def test_a_bad_key_costs_one_request_and_hides_no_feed_data(lake, sim):
    lake.configure(api_key=Secret("not-the-right-one"))
    done = lake.call("run", "--from", ago(1))
    assert done.returncode == 1
    assert "refused the key" in done.stderr
    assert sim.count() == 2 + 1
    assert {state for state, _ in states(lake).values()} <= {"pending", "skipped"}
    assert len(states(lake)) > 10


def test_rate_limits_and_server_errors_are_retried_and_counted(lake, sim):
    sim.fail("rate_limit", times=2, retry_after=0)
    sim.fail("server_error", times=2)
    sim.fail("reset", times=1)
    assert not send(lake, urls(8)).failures
    assert stored(lake) == {"answered": 8, "rate_limited": 2, "failed": 3}
    assert sim.count() == account_today(lake.warehouse, lake.settings).spent["url"] == 13


def test_a_value_that_always_fails_goes_to_the_back(lake, sim):
    sim.fail("server_error", subject="http://poison.example/")
    listed(lake, urls(3), age=2)
    listed(lake, ["http://poison.example/"])
    assert "1 url query failed ('System error', code 500)" in spend(lake).failures[0]
    assert sim.count() == 3 + ATTEMPTS

    listed(lake.configure(budget_url=sim.count() + 1, reserve_share=0), ["http://older.example/"], age=3)
    spend(lake)
    assert asked(sim)[3 + ATTEMPTS :] == ["http://older.example/"]


def test_values_that_always_fail_hold_up_no_pivot_and_fail_only_their_first_run(lake, sim):
    poison = [f"poison{number}.example" for number in range(6)]
    for name in poison:
        sim.fail("server_error", subject=name)
    listed(lake.configure(budget_domain=99, budget_url=0), [*poison, "http://host.example/"])
    assert spend(lake).failures
    assert asked(sim)[6 * ATTEMPTS :] == ["host.example"]
    assert not spend(lake).failures
    assert sorted(asked(sim)[6 * ATTEMPTS + 1 :]) == poison


def test_a_lasting_rate_limit_does_not_burn_the_budget(lake, sim):
    sim.fail("rate_limit")
    lake.configure(backoff_seconds=0.001)
    assert "kept failing" in send(lake, urls(90)).failures[0]
    assert sim.count() == 8


def test_an_outage_does_not_burn_the_budget(lake, sim):
    sim.fail("server_error")
    lake.configure(budget_url=1000)
    assert "kept failing" in send(lake, urls(300)).failures[0]
    assert sim.count() <= ROUND


def test_a_person_is_told_when_their_question_needs_asking_again(lake, sim):
    sim.fail("server_error", "domain")
    sim.fail("in_progress", "url")
    done = lake.configure(budget_domain=10).call("enrich", "a.example", "http://a.example/x", "192.0.2.7")
    assert done.returncode == 1
    assert "Repeat the command to ask again." in done.stderr
    assert "still working on an answer" in done.stderr
    assert "(IOCLAKE_BUDGET_IP) is 0, so 1 could not be asked" in done.stderr


def test_nothing_but_no_data_raises_a_warning(lake, sim):
    lake.configure(base_url=f"{sim.url}/v2")
    assert "IOCLAKE_BASE_URL" in " ".join(send(lake, urls(10)).notes)


def test_in_progress_stays_pending_and_refused_and_unreadable_are_not_repeated(lake, sim):
    busy, refused, garbled = urls(3)
    sim.fail("in_progress", subject=busy, times=1)
    sim.fail("bad_parameter", subject=refused)
    sim.answers["url", garbled] = b'{"response_code": 200, "data": {"threat_le'
    listed(lake, urls(3))
    spend(lake)
    assert states(lake) == {busy: ("pending", None), refused: ("refused", None), garbled: ("pending", None)}
    spend(lake)
    assert asked(sim)[3:] == [busy]
    stored = lake.rows(f"SELECT body FROM '{lake.home}/raw/answers/*/*.parquet' WHERE value = ?", garbled)
    assert stored == [(sim.answers["url", garbled],)]


def test_requests_overlap_on_kept_connections_and_keep_under_the_rate(lake, sim):
    sim.latency = 0.05
    lake.configure(rate_per_minute=6000, budget_url=200)
    started = calendar.now()
    send(lake, urls(120))
    last = account_today(lake.warehouse, lake.settings).last_call
    assert last - started >= timedelta(seconds=119 * 0.01 - 0.5)  # a floor, which no slow machine can break
    assert 1 < sim.connections <= 32
    assert len(list(lake.home.glob("raw/answers/*/*"))) == 3


def test_a_later_day_reads_only_its_own_answers(lake, monkeypatch):
    body = {"response_code": 200, "data": {"threat_level": "malicious"}}
    for age, url in enumerate(urls(3), 1):
        lake.answer("url", url, body, calendar.now() - timedelta(days=age))
    lake.publish_views()
    read, real = [], reports.read_answer
    monkeypatch.setattr(reports, "read_answer", lambda api, value, *rest: read.append(value) or real(api, value, *rest))
    lake.answer("url", "http://today.example/", body)
    lake.publish_views()
    assert read == ["http://today.example/"]
    assert lake.rows("SELECT count(*) FROM url_reports") == [(4,)]


def test_a_dry_run_shows_the_cost_and_sends_nothing(lake, sim):
    listed(lake.configure(budget_url=10), urls(20))
    done = lake.call("enrich", "--dry-run")
    assert ["url", "10", "0", "9", "20", "3"] in [line.split() for line in done.stdout.splitlines()]
    assert sim.count() == 0


@pytest.mark.system
def test_two_processes_share_one_budget_and_repeat_nothing(lake, sim):
    sim.latency = 0.05
    listed(lake.configure(budget_url=150, rate_per_minute=3000), urls(300))
    processes = [lake.start("enrich"), lake.start("enrich"), lake.start("enrich", *urls(30, "mine"))]
    assert [process.wait(300) for process in processes] == [0, 0, 0], lake.log.read_text()
    assert len(set(asked(sim))) == sim.count() == 150


@pytest.mark.system
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_forfeits_at_most_one_round_and_an_interrupt_nothing(lake, sim, ending):
    listed(lake.configure(budget_url=200, reserve_share=0, rate_per_minute=1500), urls(300))
    process = lake.start("enrich")
    wait_for(lambda: sim.count() >= ROUND + 10)
    process.send_signal(ending)
    assert process.wait(120) != 0
    spend(lake.configure(rate_per_minute=600_000))
    outcomes = dict(lake.rows("SELECT outcome, count(*) FROM api_calls GROUP BY 1"))
    assert sim.count() <= sum(outcomes.values()) == 200
    assert outcomes["answered"] >= (200 - ROUND if ending == signal.SIGKILL else 200)
    assert "Traceback" not in lake.log.read_text()
