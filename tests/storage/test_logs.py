from datetime import timedelta
from functools import partial

import pytest

from ioclake import calendar, catalog
from ioclake.catalog.declaration import View
from ioclake.catalog.views import open_views
from ioclake.storage.derive import publish
from ioclake.storage.engine import literal
from ioclake.storage.logs import append, derive_log
from ioclake.storage.table import SEQUENCE, Column, Log

COLUMNS = [Column("text", "VARCHAR", "."), Column("at", "TIMESTAMPTZ", "."), Column("tags", "VARCHAR[]", "."), SEQUENCE]


@pytest.fixture
def declare():
    """Adds a log of notes to the catalog, as a later release might."""
    declarations, logs = list(catalog.DECLARATIONS), list(catalog.LOGS)

    def declare(*columns, then=()):
        log = catalog.TABLES["notes"] = Log("notes", ".", [*COLUMNS, *columns], folder="notes")
        catalog.DECLARATIONS[:], catalog.LOGS[:] = [*declarations, log, *then], [*logs, log]
        return log

    yield declare
    catalog.DECLARATIONS[:], catalog.LOGS[:] = declarations, logs
    del catalog.TABLES["notes"]


def texts(lake):
    return [text for (text,) in lake.rows("SELECT text FROM notes ORDER BY sequence, text")]


def test_a_new_table_is_empty_and_then_holds_what_is_appended(lake, declare):
    notes, now = declare(), calendar.now()
    assert texts(lake) == []
    assert append(lake.warehouse, notes, [{"text": "it's\n\u2028é", "at": now, "tags": ["a"]}, {"text": "z"}]) == []
    assert lake.rows('SELECT text, "at", tags FROM notes ORDER BY text') == [
        ("it's\n\u2028é", now, ["a"]),
        ("z", None, None),
    ]


def test_order_is_that_of_writing_whatever_the_clock_does(lake, declare, monkeypatch):
    notes, now = declare(), calendar.now()
    for text, days in [("c", 3), ("b", 0), ("a", 0)]:
        monkeypatch.setattr(calendar, "now", lambda days=days: now + timedelta(days=days))
        append(lake.warehouse, notes, [{"text": text}])
    assert texts(lake) == ["c", "b", "a"]
    assert lake.call("rebuild").returncode == 0
    assert texts(lake) == ["c", "b", "a"]


def test_a_new_column_is_null_in_earlier_rows(lake, declare):
    append(lake.warehouse, declare(), [{"text": "old"}])
    notes = declare(Column("author", "VARCHAR", "."))
    append(lake.warehouse, notes, [{"text": "new", "author": "me"}])
    assert lake.rows("SELECT text, author FROM notes ORDER BY sequence") == [("old", None), ("new", "me")]


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_text("rubbish")])
def test_a_lost_file_is_restored_from_the_table(lake, declare, harm):
    notes = declare()
    for text in "ba":
        append(lake.warehouse, notes, [{"text": text, "at": calendar.now()}])
    before = {path: path.read_bytes() for path in lake.home.glob("raw/notes/*")}
    harm(min(before))
    (damage,) = publish(lake.warehouse, lambda draft: draft.expire("notes"), partial(derive_log, log=notes))
    assert "is restored" in damage
    assert {path: path.read_bytes() for path in lake.home.glob("raw/notes/*")} == before
    assert texts(lake) == ["b", "a"]


def test_a_view_can_be_made_from_what_is_stored(lake, declare):
    def latest(connection):
        ((text,),) = connection.sql("SELECT arg_max(text, sequence) FROM notes").fetchall()
        return f"SELECT {literal(text)} AS text"

    notes = declare(then=[View("latest", ".", {"text": "."}, from_state=latest, uses=["notes"])])
    append(lake.warehouse, notes, [{"text": "a"}])
    with open_views(lake.warehouse, lake.settings, ["latest"]) as connection:
        assert connection.sql("FROM latest").fetchall() == [("a",)]


def test_a_materialized_view_is_stored_and_never_stale(lake, declare):
    count = View("total", ".", {"total": "."}, generated="SELECT count(*) AS total FROM notes", materialized=True)
    notes = declare(then=[count])

    def total():
        with open_views(lake.warehouse, lake.settings, ["total"]) as connection:
            views = connection.sql("SELECT view_name FROM duckdb_views() WHERE NOT internal").fetchall()
            return connection.sql("FROM total").fetchall()[0][0], ("notes",) in views

    append(lake.warehouse, notes, [{"text": "a"}])
    assert total() == (1, True)
    lake.publish()
    assert total() == (1, False)
    append(lake.warehouse, notes, [{"text": "b"}])
    assert total() == (2, True)
