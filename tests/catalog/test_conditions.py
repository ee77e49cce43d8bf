"""What passes as one condition over `indicators`."""

import pytest

from ioclake.catalog.views import open_views
from ioclake.catalog.watches.conditions import MAX_LENGTH, checked_condition
from ioclake.errors import UsageError
from tests.lake import Lake, ago, indicator


@pytest.fixture(scope="module")
def connection(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("conditions") / "lake")
    lake.load(ago(1), [indicator(value) for value in ("http://acme.example/a;b", "http://other.example/", "a" * 32)])
    lake.publish_views()
    with open_views(lake.warehouse, lake.settings) as connection:
        yield connection


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("value ILIKE '%ACME%' OR kind = 'md5'", 2),
        ("value LIKE '%;%' -- a semicolon ) in a string", 1),
        ("/* ( */ indicators.kind IN ('url', 'SELECT')", 2),
        ("first_seen >= current_date - 7 AND\nregexp_matches(host, '^o')", 1),
        ("len([part FOR part IN string_split(host, '.') IF part = 'acme']) > 0", 1),
        ("active", 3),
    ],
)
def test_a_condition_selects_its_rows_and_cannot_widen_another(connection, text, count):
    condition = checked_condition(connection, text)
    assert len(connection.sql(f"FROM indicators WHERE {condition} AND true")) == count
    assert len(connection.sql(f"FROM indicators WHERE false AND {condition}")) == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" ", "empty"),
        ("value = ", "not one SQL condition"),
        ("WHERE active", "not one SQL condition"),
        ("active;", "not one SQL condition"),
        ("active; DROP VIEW indicators", "another statement"),
        ("active; SELECT 1", "not one SQL condition"),
        ("active) OR (true", "not one SQL condition"),
        ("active /* ", "not one SQL condition"),
        ("active UNION SELECT 1", "not one SQL condition"),
        ("active ORDER BY 1 LIMIT 1", "not one SQL condition"),
        ("SELECT true", "not one SQL condition"),
        ("value IN (FROM 'mine.csv')", "a subquery"),
        ("EXISTS (FROM read_text('mine.csv'))", "a subquery"),
        ("value = ?", "a parameter"),
        ("COLUMNS(*) IS NULL", "COLUMNS"),
        ("Current_Setting('threads') > 0", "current_setting"),
        ("'threads'.current_setting() > 0", "current_setting"),
        ("json_serialize_plan('SELECT 1') IS NULL", "json_serialize_plan"),
        ("random() < 0.5", "changes from call to call"),
        ("get_block_size('memory') > 0", "more than the row"),
        ("_home() = ''", "does not run"),
        ("rowid > 0", "does not run"),
        ("memory.main.indicators.active", "does not run"),
        ("memory.main.lower(value) = ''", "does not run"),
        ("valeu = 'a'", "valeu"),
        ("count(*) > 1", "does not run"),
        ("row_number() OVER () = 1", "does not run"),
        ("value", "VARCHAR, not true or false"),
        ("value = '\udcff'", "not text"),
        ("NOT " * 900 + "active", "nested too deeply"),
        ("active" + " " * MAX_LENGTH, "limit"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_anything_else_is_refused_with_its_cause(connection, text, cause):
    with pytest.raises(UsageError, match=cause):
        checked_condition(connection, text)
