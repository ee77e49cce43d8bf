from datetime import timedelta

import pytest
import requests

from ioclake import calendar
from ioclake_pipelines.simulator import Simulator, zipped
from tests.simulator.client import PATHS, archive, ask, bundle, fetch


def test_wrong_requests_get_their_codes(sim):
    assert ask(sim, apikey="wrong").status_code == fetch(sim, token="wrong").status_code == 401
    assert requests.get(sim.url + PATHS["file"]).status_code == 405
    assert [ask(sim, api, "not/one").status_code for api in ("file", "domain", "ip_v2")] == [400] * 3
    assert ask(sim, exclude="whois, pdns").status_code == 400


@pytest.mark.parametrize(("age", "served"), [(-1, False), (0, False), (1, True), (90, True), (91, False)])
def test_the_window_is_90_days(sim, age, served):
    day = calendar.today() - timedelta(age)
    response = fetch(sim, day=day)
    if served:
        assert archive(response).namelist() == [f"url_{day:%Y%m%d}.json", f"__MACOSX/._url_{day:%Y%m%d}.json"]
    else:
        assert (response.status_code, response.json()["response_code"]) == (400, 400)


def test_an_unknown_date_parameter_gives_yesterday(sim):
    sim.date_parameter = "day"
    assert fetch(sim, day=calendar.window_start()).content == fetch(sim).content
    assert sim.requests[0].subject == calendar.yesterday()


@pytest.mark.parametrize(("where", "codes"), [("both", (429, 429)), ("status", (429, None)), ("body", (200, 429))])
def test_a_spent_quota_shows_where_it_is_told_to(sim, where, codes):
    sim.quotas["domain"], sim.codes_in = 1, where
    first, second = ask(sim), ask(sim)
    assert (first.json()["msg"], second.json()["msg"]) == ("Success", "Beyond daily quotas limitation")
    assert (second.status_code, second.json().get("response_code")) == codes


def test_layouts_and_selectors(sim):
    assert ask(sim, "file", "a" * 32, query_fields="summary").json().keys() == {"response_code", "msg", "summary"}
    assert ask(sim, "ip_v1", "192.0.2.1", include="asn").json()["data"].keys() == {"asn", "IP"}
    assert not {"whois", "threat_types"} & ask(sim, exclude="whois,judgments").json()["data"].keys()
    assert "asn" in ask(sim, "ip_v2", "192.0.2.1").json()
    sim.layout = "schemas"
    assert "asn" in ask(sim, "ip_v2", "192.0.2.1").json()["data"]
    assert "summary" in ask(sim, "file", "a" * 32).json()["data"]


def test_bodies_can_be_replaced(sim):
    sim.packages["url", calendar.yesterday()] = zipped("url", calendar.yesterday(), b"[1]")
    sim.answers["domain", "a.example"] = {"own": 1}
    assert (bundle(fetch(sim)), ask(sim).json()) == ([1], {"own": 1})


def test_connections_are_kept_alive_until_it_stops():
    with requests.Session() as session:
        with Simulator() as sim:
            ask(sim, via=session), ask(sim, "url", via=session)
            assert (sim.count(), sim.count("url"), sim.connections) == (2, 1, 1)
        with pytest.raises(requests.ConnectionError):
            ask(sim, via=session)


@pytest.mark.parametrize(
    ("fault", "code"),
    {"server_error": 500, "rate_limit": 429, "in_progress": 202, "no_data": 404, "partial": 206}.items(),
)
def test_a_fault_strikes_its_subject_so_many_times(sim, fault, code):
    sim.fail(fault, "domain", "b.example", times=2)
    assert [ask(sim, value=f"{name}.example").status_code for name in "abbb"] == [200, code, code, 200]


@pytest.mark.parametrize(
    ("fault", "error"), [("cut_off", requests.exceptions.ChunkedEncodingError), ("reset", requests.ConnectionError)]
)
def test_a_connection_breaks_until_healed(sim, fault, error):
    sim.fail(fault)
    with pytest.raises(error):
        fetch(sim)
    sim.heal()
    assert archive(fetch(sim)).testzip() is None


def test_a_stall_lasts_until_healed(sim):
    sim.fail("stall", times=1)
    with pytest.raises(requests.ReadTimeout):
        fetch(sim, timeout=(30, 0.3))
    sim.fail("stall", "hash_feed", midway=True)
    response = fetch(sim, "hash", stream=True)
    sim.heal()
    assert archive(response).testzip() is None


def test_packages_are_spoiled_in_turn(sim):
    for fault in ("corrupt_zip", "wrong_day", "html", "error_envelope"):
        sim.fail(fault, times=1)
    assert archive(fetch(sim)).testzip() == f"url_{calendar.yesterday():%Y%m%d}.json"
    assert archive(fetch(sim)).namelist()[0] == f"url_{calendar.today() - timedelta(2):%Y%m%d}.json"
    assert fetch(sim).text.startswith("<!DOCTYPE")
    assert fetch(sim).json()["response_code"] == 500


def test_a_package_can_be_empty_thin_corrected_or_packed_anew(sim):
    sim.per_day = 100
    for fault in ("empty_package", "thin_package", "corrected_package", "repacked"):
        sim.fail(fault, times=1)
    *responses, repacked, real = [fetch(sim) for _ in range(5)]
    empty, thin, corrected, whole = (
        [one["id"] for one in bundle(response).get("objects", ()) if one["type"] == "indicator"]
        for response in (*responses, real)
    )
    assert (empty, thin, corrected) == ([], whole[: round(len(whole) / 10)], whole[1:])
    assert repacked.content != real.content
    assert bundle(repacked) == bundle(real)


def test_the_key_is_echoed_on_request(sim):
    sim.fail("redirect", times=1, location=f"{sim.url}/moved")
    sim.fail("echo_key", times=2)
    sim.fail("echo_key_in_answer")
    assert ask(sim).headers["Location"] == f"{sim.url}/moved?apikey={sim.api_key}&resource=a.example"
    assert sim.api_key in ask(sim).headers["X-Request"]
    assert f"Bearer {sim.feed_token}" in fetch(sim).json()["msg"]
    assert ask(sim, "file", "a" * 32).json()["summary"]["file_name"] == sim.api_key


def test_a_mistyped_fault_is_an_error(sim):
    with pytest.raises(ValueError, match="no fault"):
        sim.fail("sever_error")
