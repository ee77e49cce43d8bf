import io
import json
import subprocess
import sys
from unittest import mock

import duckdb
import pytest

from ioclake.observables.pasted import pasted
from tests.hunt.listed import INTERNATIONAL, MD5, SHA256, URL
from tests.lake import COMMAND, ago, indicator


def test_lookup_shows_history_verdict_and_relations_and_names_what_it_did_not_find(hunted_lake):
    done = hunted_lake.call("lookup", MD5, URL, "http://ok.example/", "Shared.example")
    assert done.returncode == 0
    for text in (
        f"sha256 {SHA256}\n  asked    {MD5}\n  match    alias",
        "verdict  malicious\n  family   =Fam\\x1b[2J\n",
        f"relation {SHA256} contacted 203.0.113.5\n",
        f"url hxxp://evil[.]example/gate[.]php?id=7\n  match    exact\n  listed   {ago(60)} to {ago(2)}, on 2 days",
        "verdict  none (pending)",
    ):
        assert text in done.stdout
    assert done.stderr.startswith("Not found: hxxp://ok[.]example/\n")
    assert "Not found: Shared.example (no feed lists it, but the service's verdict is benign)" in done.stderr


def test_suppressing_a_host_says_that_its_urls_are_not_covered(lake):
    lake.load(ago(1), [indicator("http://front.example/")])
    lake.publish_views()
    done = lake.call("suppress", "front.example", "--reason", "ours")
    assert "covers 0 listed values" in done.stderr
    assert "A host does not cover its URLs" in done.stderr


def test_lookup_reads_pasted_text(hunted_lake):
    text = f"Beacons to hxxp://evil[.]example/gate.php?id=7, then ok.example (v1.2).\nSHA256:{SHA256.upper()}"
    hits, notes = piped(hunted_lake, text.encode())
    assert hits == [(URL, "exact"), (SHA256, "exact")]
    assert [line for line in notes.splitlines() if "Not found" in line] == ["Not found: ok.example"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a.example, b[.]example; 192.0.2.1.", ["a.example", "b[.]example", "192.0.2.1"]),
        ("[link](http://a.example/x_(y))!", ["http://a.example/x_(y)"]),
        ("http://a.example/1,http://b.example/2", ["http://a.example/1", "http://b.example/2"]),
        ("bücher.example at 12:30:45, version 10.0.19041", ["bücher.example"]),
    ],
)
def test_pasted_text_is_split_into_values(text, values):
    assert [mention[0].observed for mention in pasted(text)] == values


def test_lookup_of_what_is_no_value_is_wrong_usage(hunted_lake):
    done = hunted_lake.call("lookup", "abc123")
    assert (done.returncode, done.stderr) == (2, "Error: 'abc123' is not a file hash, URL, domain or IP address.\n")


def test_lookup_loads_nothing_heavy(hunted_lake):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "lookup", URL]
    done = subprocess.run(command, env=hunted_lake.environment, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert loaded & {"duckdb", "dagster", "pyarrow", "requests"} == {"duckdb"}


def test_sql_answers_and_its_errors_are_sentences(hunted_lake):
    done = hunted_lake.cli("sql", "-", "--format", "json", input=f"SELECT value FROM lookup('{MD5}')")
    assert json.loads(done.stdout) == [{"value": SHA256}]
    wrong = hunted_lake.call("sql", "SELECT nothing FROM indicators")
    assert (wrong.returncode, wrong.stdout) == (2, "")
    assert wrong.stderr.startswith("Error: The query failed. Binder Error")


def test_sql_is_quiet_when_the_reader_leaves(hunted_lake):
    command = [*COMMAND, "sql", "FROM range(1000000)", "--format", "csv"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=hunted_lake.environment, **pipes) as process:
        assert process.stdout.readline() == b"range\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_the_printed_views_work_in_another_duckdb(hunted_lake):
    connection = duckdb.connect().execute(hunted_lake.call("sql", "--views").stdout)
    assert connection.execute("SELECT match FROM lookup(?)", [URL]).fetchall() == [("exact",)]


def piped(lake, data, *options):
    with mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(data))):
        done = lake.call("lookup", "--format", "json", *options)
    return [(hit["value"], hit["match"]) for hit in json.loads(done.stdout)], done.stderr


def test_lookup_names_an_encoding_other_than_utf_8_and_takes_one_that_replaces_stray_bytes(hunted_lake):
    text, found = f"See {INTERNATIONAL} for more.\n", [(INTERNATIONAL, "exact")]
    hits, notes = piped(hunted_lake, text.encode("cp1252"))
    assert (hits, notes) == (found, "Read the input as cp1252. If it is not, name its encoding with --encoding.\n")
    assert piped(hunted_lake, text.encode() + b"Caf\xe9\n", "--encoding", "utf-8") == (found, "")


def test_ranges_are_found_in_pasted_text(incident_lake):
    hits, notes = piped(incident_lake, b"Block 203.0.114.0/24, and (2001:db9::/32).")
    assert (sorted(hits), notes) == ([("2001:db9::7", "range"), ("203.0.114.9", "range")], "")


def test_the_shared_cases_of_pasted_text(shared, lake):
    cases = json.loads((shared / "cases/cases.json").read_text(encoding="utf-8"))
    cases = [case for case in cases if case["command"] == "lookup"]
    assert cases
    lake.load(ago(1), [indicator(value) for case in cases for value in case["listed"]])
    lake.publish_views()
    for case in cases:
        hits, _ = piped(lake, (shared / "cases" / case["file"]).read_bytes())
        assert sorted(set(hits)) == sorted((value, case["expect"]["grade"]) for value in case["expect"]["match"])
