import json
import re
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ioclake.catalog import TABLES
from ioclake_pipelines.enrichment.answers import read_answer
from tests.enrichment.answers import full_answers as full
from tests.enrichment.answers.full_answers import ASKED, FULL

AT = datetime(2025, 6, 1, tzinfo=UTC)
ABSENT = object()


def read(api, body):
    """The report, once its rows have proved to fit their tables."""
    report = read_answer(api, ASKED[api], AT, body if isinstance(body, bytes) else json.dumps(body).encode())
    for table, rows in report.rows.items():
        pa.Table.from_pylist(rows, TABLES[table].arrow_schema).validate(full=True)
    return report


def stored(api, body):
    table = f"{api.partition('_')[0]}_report_history"
    (row,) = pa.Table.from_pylist(read(api, body).rows[table], TABLES[table].arrow_schema).to_pylist()
    return row | {"answer_id": None}


def drift(api, body):
    return {row["field"]: row["problem"] for row in read(api, body).rows.get("answer_drift", [])}


def walk(node, path=()):
    members = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, member in members:
        yield (*path, key), member
        yield from walk(member, (*path, key))


def changed(answer, path, value):
    node = answer = json.loads(json.dumps(answer))
    for key in path[:-1]:
        node = node[key]
    if value is ABSENT:
        del node[path[-1]]
    else:
        node[path[-1]] = value
    return answer


@pytest.mark.parametrize("api", FULL)
def test_every_field_reaches_a_column(api, monkeypatch):
    monkeypatch.setitem(ASKED, "file", "0" * 32)  # else the hash asked would fill the column md5
    answer = FULL[api]()
    assert drift(api, answer) == {}
    whole = stored(api, answer)
    leaves = {
        path: value for path, value in walk(answer) if not isinstance(value, dict | list) and path[0] not in full.OK
    }
    for path, value in leaves.items():
        without = changed(answer, path, None)
        if stored(api, without) != whole:
            continue
        # A fact that the answer states twice has one column, which this field alone must then fill.
        twins = [other for other, same in leaves.items() if other != path and str(same).lower() == str(value).lower()]
        for other in [*twins, *([("data", "me_ratio")] if path[-1] == "me_positives" else [])]:
            without = changed(without, other, None)
        assert stored(api, changed(without, path, value)) != stored(api, without), path


def test_the_full_answers_have_every_field_of_the_reference(shared):
    text = (shared / "api/reference.md").read_text().partition("### File report")[2].partition("### Feed packages")[0]
    lists = re.findall(r"^\| ([\w, ]+) \|", text, re.MULTILINE) + re.findall(r"\{([^{}]*)\}", text)
    lists += re.findall(r"carr(?:y|ies) ([\w, ]+)", text)
    named = {name for names in lists for name in re.findall(r"(?:^|, )([\w-]+)(?=$|[,:]| \()", names)}
    named |= set(re.findall(r"\b[a-z0-9]+_\w+\b", text))
    values = {"suspicious_miningpool", "suspicious_coinminer", "virus_family", "gangs"}
    keys = {path[-1] for make in FULL.values() for path, _ in walk(make())}
    assert len(named) > 150
    assert named - keys - values == {"Field", "Member"}


def test_both_layouts_give_the_same_report():
    flat, beside = full.file(), full.ip_v2()
    nested = full.OK | {"data": {key: value for key, value in flat.items() if key not in full.OK}}
    inside = full.OK | {"data": beside["data"] | {k: v for k, v in beside.items() if k not in (*full.OK, "data")}}
    assert stored("file", nested) == stored("file", flat)
    assert stored("ip_v2", inside) == stored("ip_v2", beside)
    assert drift("file", nested) == drift("ip_v2", inside) == {}


@pytest.mark.parametrize(
    ("key", "value", "column", "expected", "problem"),
    [
        ("file_size", "4097", "file_size", 4097, "mistyped"),
        ("threat_score", 2**70, "threat_score", None, "mistyped"),
        ("threat_score", True, "threat_score", None, "mistyped"),
        ("threat_score", ABSENT, "threat_score", None, "missing"),
        ("threat_score", "", "threat_score", None, None),
        ("malware_family", "", "malware_family", None, None),
        ("is_whitelist", "false", "whitelisted", False, "mistyped"),
        ("scenes", "Exploit", "scenes", ["Exploit"], "mistyped"),
        ("scenes", ["", "Exploit", "Exploit"], "scenes", ["Exploit"], None),
        ("submit_time", "0000-00-00 00:00:00", "submitted_at", None, "mistyped"),
        (
            "submit_time",
            "2025-01-01T01:01:01Z",
            "submitted_at",
            datetime.fromisoformat("2025-01-01 01:01:01"),
            "mistyped",
        ),
        ("threat_level", "Clean", "verdict", "benign", "mistyped"),
        ("threat_level", "dire", "verdict", "unknown", "mistyped"),
        ("sample_sha256", "xyz", "sha256", full.SHA256, "mistyped"),
        ("novel", 1, "verdict", "malicious", "extra"),
    ],
)
def test_an_odd_field_costs_at_most_itself(key, value, column, expected, problem):
    answer = changed(full.file(), ("summary", key), value)
    assert stored("file", answer)[column] == expected
    assert stored("file", answer)["file_name"] == "a.exe"
    assert drift("file", answer) == ({f"summary.{key}": problem} if problem else {})


def test_a_section_left_out_is_no_drift():
    answer = full.OK | {"summary": full.file()["summary"], "dropped": [], "network": {}}
    row = stored("file", answer)
    assert drift("file", answer) == {}
    assert row["omitted"] == ["multiengines", "pstree", "signature", "static", "strings"]
    assert (row["signatures"], row["dropped"], row["detections"]) == (None, [], 9)
    assert drift("url", changed(full.url(), ("data", "details"), ABSENT)) == {"details": "missing"}


def test_a_field_drifts_once_in_an_answer():
    answer = full.file()
    answer["signature"] = [answer["signature"][0] | {"severity": text} for text in "123"]
    (row,) = read("file", answer).rows["answer_drift"]
    assert (row["field"], row["problem"], row["found"]) == ("signature[].severity", "mistyped", '"1"')


@pytest.mark.parametrize(
    ("labels", "kind"),
    [(["Beta"], None), ([{"label_type": "virus_family", "labels": ["Beta"]}], "virus_family")],
)
def test_other_spellings_of_labels(labels, kind):
    answer = changed(full.domain(), ("data", "intel_labels"), labels)
    assert stored("domain", answer)["labels"] == [{"type": kind, "labels": ["Beta"]}]
    assert drift("domain", answer) == {}


@pytest.mark.parametrize("api", ["ip_v1", "ip_community"])
@pytest.mark.parametrize(
    ("judgments", "whitelist", "verdict"),
    [
        (["CDN", "C2"], True, "malicious"),
        (["CDN"], True, "benign"),
        (["Suspicious"], False, "suspicious"),
        (["Compromised", "SSH Brute Force"], False, "malicious"),
        (["CoinMiner"], False, "malicious"),
        (["Trusted"], False, "benign"),
        ([], False, "unknown"),
    ],
)
def test_derived_verdict(api, judgments, whitelist, verdict):
    answer = FULL[api]()
    answer["data"]["summary"] |= {"judgments": judgments, "whitelist": whitelist}
    assert read(api, answer).verdict == verdict


def test_hashes_come_from_static_analysis_too():
    assert read("file", changed(full.file(), ("summary",), ABSENT)).hashes == full.hashes("a")
    assert read("file", full.OK | {"strings": {}}).hashes == {}


@pytest.mark.parametrize("text", ["Plain words", "[" * 100_000], ids=["words", "brackets"])
def test_a_description_that_is_not_json_is_kept(text):
    answer = changed(full.file(), ("signature", 0, "description"), text)
    assert stored("file", answer)["signatures"][0]["description"] == text
    assert drift("file", answer) == {"signature[].description": "mistyped"}


@pytest.mark.parametrize("odd", [rb"\ud800", b"\xff", b"\x01"])
def test_a_stray_character_does_not_cost_the_report(odd):
    body = json.dumps(full.file()).encode().replace(b"GET /", b"GET " + odd)
    assert stored("file", body)["malware_family"] == "Alpha"


@pytest.mark.parametrize(
    "body", [b"", b"<html>", b"[]", b'{"data": "busy"}', b'{"data": {"x": 1}}', b"[" * 100_000], ids=len
)
def test_an_unreadable_answer_gives_only_drift(body):
    report = read("domain", body)
    assert (report.readable, report.verdict, list(report.rows)) == (False, "unknown", ["answer_drift"])
    assert drift("domain", body) == {"$": "unreadable"}


ODD = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**80), 2**80)
    | st.floats()
    | st.text(st.characters(exclude_categories=()), max_size=8)
    | st.sampled_from(
        ["1/2", "9" * 30, "0x" + "f" * 16, "nan", "0001-01-01", '{"en": "\\ud800"}', "[::1]:80", "%ff.x"]
    ),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize("api", FULL)
@settings(max_examples=40)
@given(data=st.data())
def test_no_odd_values_cost_the_report(api, data):
    answer = FULL[api]()
    paths = [path for path, _ in walk(answer) if len(path) > 1]
    chosen = data.draw(st.lists(st.sampled_from(paths), min_size=1, max_size=8))
    for path in sorted(chosen, key=len, reverse=True):
        answer = changed(answer, path, data.draw(ODD))
    assert read(api, answer).readable


@given(st.sampled_from(list(FULL)), st.binary() | ODD)
def test_any_body_is_read_or_counted(api, body):
    report = read(api, body)
    assert report.readable == ("_answers" in report.rows)
    assert report.rows


@pytest.mark.parametrize(
    ("api", "name", "expected"),
    [
        ("ip_community", "community_ip", {"verdict": "benign", "asn": 13335, "latitude": -33.86264, "city": None}),
        ("ip_v1", "ip_v1", {"verdict": "benign", "apt": False, "first_reported": date(2020, 7, 2)}),
        ("ip_v2", "ip_v2", {"verdict": "benign", "country_code": "US", "asn": None, "asn_risk": 4}),
        ("domain", "domain_v2", {"verdict": "benign", "registrar": "RegistrarSafe, LLC", "alexa_rank": None}),
        ("url", "url_v2", {"threat_level": "unknown", "engine_tags": [], "static_tags": ["json"]}),
    ],
)
def test_the_vendors_examples(shared, api, name, expected):
    body = (shared / f"api/examples/{name}.json").read_bytes()
    row = stored(api, body)
    assert {column: row[column] for column in expected} == expected
    # All but one of the examples are cut short.
    assert set(drift(api, body).values()) == (set() if api == "ip_community" else {"missing"})
