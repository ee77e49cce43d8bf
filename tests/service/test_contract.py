"""The client's requests, and the simulator's replies, against the vendor's OpenAPI files."""

import json
import re
from contextlib import closing

import jsonschema
import pytest
import requests

from ioclake import calendar
from ioclake.quota.ledger import Question
from ioclake.sources.endpoints import APIS
from ioclake.sources.feeds import FEEDS
from ioclake_pipelines.enrichment.answers import read_answer
from ioclake_pipelines.feeds.stix import check_archive
from ioclake_pipelines.service.feeds import FeedClient
from ioclake_pipelines.service.protocol import classify
from ioclake_pipelines.service.queries import QueryClient
from tests.enrichment.answers.full_answers import FULL
from tests.lake import ago
from tests.simulator.client import PATHS, ask, fetch

VALUES = {"file": "a" * 64, "url": "http://a.example/", "domain": "a.example"}
VALUES |= dict.fromkeys(("ip_v2", "ip_v1", "ip_community"), "203.0.113.6")
TEXTS = {
    (202, " In Progress"): "in_progress",
    (400, "Required:resource"): "failed",
    (400, "Invalid parameter:resource"): "refused",
    (400, "Invalid parameter:sandbox_type"): "failed",
    (401, "Invalid account status"): "bad_key",
    (401, "Invalid access IP: 192.0.2.9"): "bad_key",
    (401, "Invalid API key"): "bad_key",
    (401, "Invalid key status"): "bad_key",
    (401, "Expired API key"): "bad_key",
    (401, "No access to the API"): "no_access",
    (401, "No access to: whois"): "no_access",
    (401, "No access to the file report"): "refused",
    (404, "No Report Found"): "no_data",
    (405, "Invalid API method"): "failed",
    (429, "Request rate limitation"): "rate_limited",
    (429, "Beyond daily quotas limitation"): "quota_spent",
    (429, "Beyond monthly quotas limitation"): "quota_spent",
    (429, "Beyond total quotas limitation"): "quota_spent",
    (500, "System error"): "failed",
    (500, "URL Download Fail"): "no_data",
}


@pytest.fixture(scope="module")
def contract(shared):
    """By path: the method, and the operation with its responses written out."""
    found = {}
    for file in (shared / "api/openapi").glob("*.json"):
        document = json.loads(file.read_text())
        ((path, methods),) = document["paths"].items()
        ((method, operation),) = methods.items()
        for code, response in operation["responses"].items():
            if "$ref" in response:
                operation["responses"][code] = document["components"]["responses"][response["$ref"].rpartition("/")[2]]
        found[path] = method.upper(), operation
    assert len(found) == 8
    return found


def content(operation, code):
    return operation["responses"][str(code)]["content"]["application/json"]


def text_patterns(operation, code):
    """The error texts, in which a part in braces stands for anything."""
    message = content(operation, code)["schema"]["properties"]["msg"]
    return [".+".join(map(re.escape, re.split(r"\{.*?\}", text))) for text in message.get("enum") or [message["const"]]]


@pytest.mark.parametrize(("reply", "outcome"), TEXTS.items())
def test_each_error_text_has_its_outcome(reply, outcome):
    body = json.dumps({"response_code": reply[0], "msg": reply[1]}).encode()
    bare = json.dumps({"msg": reply[1]}).encode()
    assert classify(reply[0], body)[0] == classify(200, body)[0] == classify(reply[0], bare)[0] == outcome


@pytest.mark.parametrize(("limit", "empty"), [("rate", "rate_limited"), ("monthly quotas", "quota_spent")])
def test_a_partial_answer_is_kept_and_an_empty_one_is_not_taken_for_no_data(limit, empty):
    text = f"Success. It can only return the data before a.example in this query because of the {limit} limitation."
    bodies = [{"response_code": 206, "msg": text, "data": data} for data in ({"verdict": "benign"}, {})]
    assert [classify(206, json.dumps(body).encode())[0] for body in bodies] == ["answered", empty]


def test_no_error_text_of_the_contract_is_left_out(contract):
    for _, operation in contract.values():
        for code in operation["responses"].keys() - {"200"}:
            for pattern in text_patterns(operation, code):
                assert any(str(known) == code and re.fullmatch(pattern, text) for known, text in TEXTS), pattern


def test_the_client_sends_what_the_contract_asks(contract, lake, sim, tmp_path):
    selectors = {"domain_exclude": ("pdns",), "ip_exclude": ("scene",), "ip_include": ("asn",)}
    lake.configure(sim, file_sandbox="centos_7_x64", **selectors)
    with closing(FeedClient(lake.settings)) as feeds, closing(QueryClient(lake.settings)) as queries:
        for feed in FEEDS:
            feeds.download(feed, ago(5), tmp_path / "day.zip", check_archive)
        for api, value in VALUES.items():
            queries.ask(Question(api.partition("_")[0], api, value, "request"))
    sent = {request.target.partition("?")[0]: request for request in sim.requests}
    assert sent.keys() == contract.keys()
    for path, (method, operation) in contract.items():
        assert sent[path].method == method
        assert sent[path].params.keys() == {one["name"] for one in operation["parameters"]}
        assert sent[path].headers.get("Authorization", "").startswith("Bearer ") == bool(operation["security"])
    assert sent["/v2/feeds/stix/url"].params == {"time": f"{ago(5):%Y%m%d}"}
    for api in APIS.values():
        described = {one["name"]: one["description"] for one in contract[api.path][1]["parameters"]}
        assert all(name in described[one.parameter] for one in api.selectors for name in one.allowed.split())


@pytest.mark.parametrize("api", VALUES)
def test_the_simulators_answers_fit_the_examples_or_the_schemas(contract, sim, api):
    described = content(contract[PATHS[api]][1], 200)
    assert ask(sim, api, VALUES[api]).json().keys() == described["example"].keys()
    sim.layout = "schemas"
    reply = ask(sim, api, VALUES[api], unknown_parameter="ignored")
    validator = jsonschema.Draft202012Validator(described["schema"])
    assert [f"{error.json_path}: {error.message[:80]}" for error in validator.iter_errors(reply.json())] == []
    assert drift(api, reply.json())[0] == []


def test_the_simulators_refusals_are_those_of_the_contract(contract, sim):
    replies = [fetch(sim, token="wrong"), fetch(sim, day=ago(91)), fetch(sim, day=ago(0))]
    for api, value in VALUES.items():
        replies += [ask(sim, api, value, apikey=key) for key in ("wrong", "")]
        replies += [ask(sim, api, ""), ask(sim, api, " "), requests.get(sim.url + PATHS[api])]
    for fault in ("server_error", "rate_limit", "in_progress", "no_data", "bad_parameter"):
        sim.fail(fault, times=1)
        replies.append(ask(sim, "file", VALUES["file"]))
    sim.no_data_share, sim.no_access, sim.quotas = 1, {"url_feed"}, {"domain": 0}
    replies += [fetch(sim), *(ask(sim, api, VALUES[api]) for api in ("file", "url", "domain"))]
    for reply in replies:
        _, operation = contract[reply.request.path_url.partition("?")[0]]
        assert reply.json()["response_code"] == reply.status_code
        assert any(re.fullmatch(text, reply.json()["msg"]) for text in text_patterns(operation, reply.status_code))


def drift(api, answer):
    report = read_answer(api, VALUES[api], calendar.now(), json.dumps(answer).encode())
    return [row["field"] for row in report.rows.get("answer_drift", ())], report


def test_the_vendors_example_answers_read_with_no_drift(contract):
    for api, path in PATHS.items():
        assert drift(api, content(contract[path][1], 200)["example"])[0] == []


def test_a_compact_time_and_a_sandbox_with_no_file_type_are_no_drift():
    address, url = FULL["ip_v2"](), FULL["url"]()
    address["whois"]["inetnum"]["udate"] = "20190304050607"
    del url["data"]["sandbox"]["file_type"]
    fields, report = drift("ip_v2", address)
    assert fields == drift("url", url)[0] == []
    assert "datetime(2019, 3, 4, 5, 6, 7)" in repr(report.rows)


def test_derived_verdicts_are_the_vendors(shared):
    for threat_type, verdict in json.loads((shared / "api/threat_types.json").read_text()).items():
        answer = {"data": {"summary": {"judgments": [threat_type], "whitelist": False}}}
        assert drift("ip_v1", answer)[1].verdict == verdict.replace("safe", "benign")
