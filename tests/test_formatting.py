import csv
import io
import json
from decimal import Decimal

import pytest

from ioclake.formatting import Format, write_rows
from ioclake.storage.engine import new_connection


def written(format, columns, rows, out=None):
    out = out or io.StringIO(newline="")
    write_rows(columns, rows, format, out)
    return out.getvalue()


def test_a_table_defangs_urls_and_spells_out_escapes():
    row = [
        "http://evil.example/a",
        "evil.example/b",
        ["https://evil.example"],
        "\x1b[2J[red]\u202e",
        "a.exe",
        "10.0.0.0/8",
    ]
    assert written(Format.TABLE, list("abcdef"), [row]).splitlines()[2].split() == [
        "hxxp://evil[.]example/a",
        "evil[.]example/b",
        '["hxxps://evil[.]example"]',
        "\\x1b[2J[red]\\u202e",
        "a.exe",
        "10.0.0.0/8",
    ]


def test_a_table_aligns_and_cuts_nothing():
    assert (
        written(Format.TABLE, ["name", "n"], [["日本", 5], [None, 120]])
        == "name    n\n----  ---\n日本    5\n      120\n"
    )
    assert "x" * 5000 in written(Format.TABLE, ["a"], [["x" * 5000]])


def test_csv_disarms_formulas_and_keeps_everything_else():
    text = written(Format.CSV, ["=a"], [["=1+1"], ["\t@x"], ["-a"], [-1], ["a\rb"], ["http://evil.example/,"], [None]])
    cells = [cell for (cell,) in csv.reader(io.StringIO(text, newline=""))]
    assert cells == ["'=a", "'=1+1", "'\t@x", "'-a", "-1", "a\rb", "http://evil.example/,", ""]


def test_csv_on_a_terminal_has_no_escape_sequence():
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    assert written(Format.CSV, ["a"], [["\x1b[2J"]], Terminal()) == "a\n\\x1b[2J\n"


def test_json_loses_no_column_and_no_digit():
    exact = Decimal("12345678901234567890.1234567890")
    text = written(Format.JSON, ["a", "a", "a_1"], [[exact, float("nan"), "\x9b"]])
    assert json.loads(text, parse_float=Decimal) == [{"a": exact, "a_2": "nan", "a_1": "\x9b"}]
    assert text.isascii()
    assert json.loads(written(Format.JSON, ["a"], [])) == []


@pytest.mark.parametrize("format", Format)
def test_every_duckdb_type_is_written(format):
    relation = new_connection().sql("FROM test_all_types()")
    text = written(format, relation.columns, relation.fetchall())
    assert "170141183460469231731687303715884105727" in text
    if format == Format.JSON:
        assert [list(row) for row in json.loads(text, parse_constant=pytest.fail)] == [relation.columns] * 3
