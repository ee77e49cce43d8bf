import csv
import gzip
import io
import json

from tests.hunt.listed import MD5, URL
from tests.lake import ago


def test_a_table_is_safe_to_read_and_the_notes_say_what_was_covered(hunted_lake):
    done = hunted_lake.cli("hunt", "-", input=f"{URL}\n{MD5}\n")
    assert done.returncode == 0
    assert "hxxp://evil[.]example/gate[.]php?id=7" in done.stdout
    assert "=Fam\\x1b[2J" in done.stdout
    assert (
        f"Missing from the url feed, 88 days: {ago(90)} to {ago(61)}, {ago(59)} to {ago(3)}, {ago(1)}." in done.stderr
    )
    assert done.stderr.endswith("2 hits. Read 2 lines; could not read 0.\n")


def test_fail_on_hit(hunted_lake, tmp_path):
    (tmp_path / "hit.log").write_text(MD5)
    (tmp_path / "clean.log").write_text("ok.example")
    hit = hunted_lake.call("hunt", "hit.log", "--fail-on-hit", "--format", "csv")
    assert hit.returncode == 1
    assert next(csv.DictReader(io.StringIO(hit.stdout)))["malware_family"] == "'=Fam\x1b[2J"
    clean = hunted_lake.call("hunt", "clean.log", "--fail-on-hit", "--format", "json")
    assert (clean.returncode, json.loads(clean.stdout)) == (0, [])


def test_an_unreadable_file_fails_and_a_missing_one_is_wrong_usage(hunted_lake, tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"text\n" * 50)[:-9])
    cut = hunted_lake.call("hunt", "cut.gz")
    assert (cut.returncode, "cut.gz is a gzip file that is cut short" in cut.stderr) == (1, True)
    missing = hunted_lake.call("hunt", "absent.log")
    assert (missing.returncode, missing.stderr) == (2, "Error: There is no file absent.log.\n")


def test_an_empty_warehouse_says_that_nothing_can_match(hunt, lake):
    assert "No feed day is loaded" in hunt(URL, lake=lake).summary
