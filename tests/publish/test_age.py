from ioclake.catalog.views import open_views
from ioclake.storage import compaction
from ioclake_pipelines.enrichment import reports
from ioclake_pipelines.publish.indicators import publish_indicators
from tests.lake import ago, indicator
from tests.publish.checks import assert_open_tables_are_right, flip


def files_read(lake, view):
    with open_views(lake.warehouse, lake.settings, [view]) as connection:
        ((sql,),) = connection.execute("SELECT sql FROM duckdb_views() WHERE view_name = ?", [view]).fetchall()
    return sql.count(".parquet")


def test_small_days_are_read_through_fewer_files_with_the_same_rows(lake, monkeypatch):
    monkeypatch.setattr(compaction, "FAN_IN", 3)

    def values():
        return [value for (value,) in lake.rows("SELECT value FROM listings ORDER BY feed_date DESC")]

    expected = [f"{age}.example" for age in range(100, 111)]
    for age in range(100, 111):
        lake.load(ago(age), [indicator(f"{age}.example")])
        if age == 104:
            publish_indicators(lake.warehouse, lake.settings)
    lake.publish()
    assert (values(), files_read(lake, "listings")) == (expected, 3)

    lake.load(ago(101), [indicator("corrected.example")])
    expected[1] = "corrected.example"
    lake.publish()
    assert (values(), files_read(lake, "listings")) == (expected, 3)
    assert_open_tables_are_right(lake)

    flip(lake.home / next(key for key in lake.warehouse.cache().packs if "/listings/" in key))
    assert lake.call("verify", "--repair").returncode == 0
    assert (values(), files_read(lake, "listings")) == (expected, 3)


def test_each_answer_is_parsed_once_and_their_files_are_joined(lake, monkeypatch):
    parsed, read_answer = [], reports.read_answer
    monkeypatch.setattr(reports, "read_answer", lambda *call: parsed.append(call[1]) or read_answer(*call))
    for number in range(10):
        lake.answer("domain", f"{number}.example", {"data": {"threat_types": ["C2"]}})
        reports.publish_reports(lake.warehouse, lake.settings)
    assert parsed == [value for (value,) in lake.rows("SELECT value FROM api_calls ORDER BY value")]
    assert lake.rows("SELECT count(*) FROM domain_reports") == [(10,)]
    assert files_read(lake, "domain_report_history") == 3


def test_large_answers_are_written_out_as_they_are_read(lake, monkeypatch):
    monkeypatch.setattr(reports, "_HELD_BYTES", 5000)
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
    assert asked == ["commits/days.json", f"commits/days/url/{ago(101)}.json"]
