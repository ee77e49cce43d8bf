"""What a run does, and says, about each of the service's refusals."""

import pytest

from ioclake.quota.ledger import Outcome
from tests.enrichment.spending import asked, counts, listed, send, spend, stored, urls

HASHES = [f"{number:064x}" for number in range(1, 31)]
HOSTS = ["a.example", "b.example"]


@pytest.fixture
def lake(lake, sim):
    return lake.configure(sim, budget_domain=0, budget_ip=0)


def test_no_access_or_a_spent_quota_stops_one_endpoint_and_says_which(lake, sim):
    sim.fail("refuse", "file", code=401, text="No access to: query_fields")
    sim.fail("refuse", "domain", code=429, text="Beyond monthly quotas limitation")
    sim.fail("refuse", "ip_v2", code=429, text="Beyond total quotas limitation")
    lake.configure(budget_domain=9, budget_ip=9)
    done = send(lake, [*HASHES, *urls(3), *HOSTS, "192.0.2.1", "192.0.2.2"])
    assert [sim.count(api) for api in ("file", "domain", "ip_v2", "url")] == [1, 1, 1, 3]
    assert not done.failures
    said = " ".join(done.notes)
    assert "no access to `query_fields` in file queries" in said
    assert "Change IOCLAKE_FILE_SECTIONS" in said
    assert "monthly quota for domain queries is spent. It renews next month" in said
    assert "total quota for ip queries is spent. It does not renew" in said
    assert "tomorrow" not in said


def test_a_url_that_cannot_be_fetched_and_a_report_that_is_denied_cost_one_request_each(lake, sim):
    sim.fail("refuse", subject=urls(3)[1], code=500, text="URL Download Fail")
    sim.fail("refuse", subject=HASHES[0], code=401, text="No access to the file report")
    listed(lake, [*urls(3), *HASHES[:3]])
    assert not spend(lake).failures
    assert sorted(asked(sim)) == [*HASHES[:3], *urls(3)]
    assert counts(lake) == {"answered": 4, "no_data": 1, "refused": 1}


def test_a_run_of_denied_reports_stops_the_endpoint_for_the_day_and_settles_nothing(lake, sim):
    sim.fail("refuse", "file", code=401, text="No access to the file report")
    done = send(lake, [*HASHES, *urls(2)])
    assert "no access to file queries" in " ".join(done.notes)
    assert done.outcomes["file", Outcome.NO_ACCESS] == 1
    send(lake, [*HASHES, *urls(2)])
    assert sim.count("file") == 10 + 1
    assert stored(lake) == {"disbelieved": 10, "no_access": 1, "answered": 2}


def test_a_request_of_the_wrong_form_stops_its_endpoint_at_once(lake, sim):
    sim.fail("refuse", "url", code=405, text="Invalid API method")
    sim.fail("refuse", "file", code=400, text="Invalid parameter:sandbox_type")
    sim.fail("refuse", "domain", code=400, text="Required:resource")
    lake.configure(budget_domain=9)
    failures = send(lake, [*HASHES[:5], *urls(5), *HOSTS]).failures
    assert sim.count() == len(failures) == 3
    assert "Change IOCLAKE_FILE_SANDBOX" in " ".join(failures)
    assert stored(lake) == {"failed": 3}
