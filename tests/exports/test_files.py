"""A file has several hashes, and one verdict."""

from datetime import UTC, datetime, time

from ioclake.catalog.indicators.tlp import TLP_1_IDS
from ioclake.exports import Filters
from tests.exports.consumers import csv_rows
from tests.exports.samples import file_answer
from tests.lake import ago, indicator


def hashes(digit):
    return digit * 32, digit * 64


def answer(lake, digit, level="malicious", age=0):
    md5, sha256 = hashes(digit)
    body = file_answer(sha256, level)
    body["summary"]["md5"] = md5
    lake.answer("file", md5, body, datetime.combine(ago(age), time(1), UTC))


def test_an_export_by_kind_has_each_exported_files_hash_of_that_kind(lake, write):
    both = "[file:hashes.MD5 = '{}' OR file:hashes.'SHA-256' = '{}']".format
    red = indicator(hashes("4")[1], object_marking_refs=[TLP_1_IDS["red"]])
    lake.load(ago(9), [indicator(both(*hashes("5")), valid_until=f"{ago(2)}T00:00:00Z")])
    # Listed by MD5 alone; by both; suppressed; with a RED SHA-256; listed again by MD5; never answered.
    lake.load(ago(1), [*(indicator(hashes(digit)[0]) for digit in "13456"), indicator(both(*hashes("2"))), red])
    for digit in "1234":
        answer(lake, digit)
    lake.suppress(hashes("3")[0], "ours")
    lake.publish_views()
    exported = write(lake, "csv", Filters(kinds=["sha256"]))
    assert [(row["kind"], row["value"]) for row in csv_rows(exported.path)] == [("sha256", d * 64) for d in "125"]
    assert exported[:2] == (3, {"tlp": 1})
    malicious = Filters(kinds=["sha256"], verdicts=["malicious"], where=f"value <> '{'1' * 32}'")
    assert write(lake, "list", malicious).path.read_text().split() == ["2" * 64]
    assert write(lake, "list").written == len(lake.rows("FROM exported"))


def test_a_benign_file_stays_withheld_when_it_is_listed_again_and_is_asked_about_early(lake):
    def state():
        lake.publish_views()
        return lake.rows("SELECT reason FROM withheld"), lake.rows("SELECT priority_reason FROM backlog")

    listing = [indicator(hashes("1")[0])]
    lake.load(ago(12), listing)
    answer(lake, "1", "clean", 11)
    assert state() == ([("benign",)], [])
    lake.load(ago(11), listing)
    assert state() == ([("benign",)], [("relisted",)])
    # A feed that lists it every day must not cost a request a day.
    answer(lake, "1", "clean", 10)
    lake.load(ago(4), listing)
    assert state() == ([("benign",)], [])
    lake.load(ago(3), listing)
    assert state() == ([("benign",)], [("relisted",)])
    answer(lake, "1")
    assert state() == ([], [])
