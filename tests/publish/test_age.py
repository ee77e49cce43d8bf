from datetime import date

from ioclake.catalog.views import open_views
from ioclake.storage import derive
from ioclake.storage.manifest import MANIFEST, MONTHS
from ioclake_pipelines.enrichment import reports
from tests.lake import ago, indicator
from tests.publish.checks import assert_open_tables_are_right, flip


def files_read(lake, view):
    with open_views(lake.warehouse, lake.settings, [view]) as connection:
        ((sql,),) = connection.execute("SELECT sql FROM duckdb_views() WHERE view_name = ?", [view]).fetchall()
    return sql.count(".parquet")


def test_the_small_days_of_a_past_month_are_read_through_one_file(lake):
    def values():
        return [value for (value,) in lake.rows("SELECT value FROM listings ORDER BY feed_date")]

    days = [date(2026, month, day) for month in (3, 4) for day in (1, 2, 3)]
    expected = [f"d{day}.example" for day in days]
    for day, value in zip(days, expected, strict=True):
        lake.load(day, [indicator(value)])
    lake.publish_views()
    assert (values(), files_read(lake, "listings")) == (expected, 4)

    lake.load(days[1], [indicator("corrected.example")])
    expected[1] = "corrected.example"
    lake.publish_views()
    assert (values(), files_read(lake, "listings")) == (expected, 4)

    flip(lake.home / lake.warehouse.manifest().files_of(MONTHS)["listings"][0])
    lake.publish()
    assert (values(), files_read(lake, "listings")) == (expected, 4)
    assert_open_tables_are_right(lake)


def test_each_answer_is_parsed_once_and_their_files_are_joined(lake, monkeypatch):
    parsed, read_answer = [], reports.read_answer
    monkeypatch.setattr(reports, "read_answer", lambda *call: parsed.append(call[1]) or read_answer(*call))
    for number in range(10):
        lake.answer("domain", f"{number}.example", {"data": {"threat_types": ["C2"]}})
        reports.publish_reports(lake.warehouse, lake.settings)
    assert parsed == [value for (value,) in lake.rows("SELECT value FROM api_calls ORDER BY value")]
    assert lake.rows("SELECT count(*) FROM domain_reports") == [(10,)]
    assert files_read(lake, "domain_report_history") == 1


def test_large_answers_are_written_out_as_they_are_read(lake, monkeypatch):
    monkeypatch.setattr(reports, "_HELD_BYTES", 5000)
    monkeypatch.setattr(derive, "_NEVER_JOINED_BYTES", 0)
    for number in range(6):
        lake.answer("domain", f"{number}.example", {"data": {"threat_types": ["C2" * 1000]}})
    reports.publish_reports(lake.warehouse, lake.settings)
    assert (lake.rows("SELECT count(*) FROM domain_reports"), files_read(lake, "api_calls")) == ([(6,)], 3)


def test_settled_days_records_are_not_read_one_by_one(lake, monkeypatch):
    for age in (100, 101, 102):
        lake.load(ago(age), [indicator(f"{age}.example")])
    lake.publish()
    lake.load(ago(101), [indicator("a.example"), indicator("b.example")])
    store, asked = lake.warehouse.store, []
    monkeypatch.setattr(store, "read", lambda key, read=store.read: asked.append(key) or read(key))
    assert [record.listings for record in lake.warehouse.day_records()] == [1, 2, 1]
    assert asked == [MANIFEST, f"commits/days/url/{ago(101)}.json"]
