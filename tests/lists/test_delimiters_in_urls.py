"""A URL may hold a comma, so a list of them can look like a table with no header."""

import pytest

from ioclake.lists.entries import Refused
from ioclake.lists.reader import Reading


@pytest.fixture
def read(tmp_path):
    def read(lines, **options):
        (tmp_path / "file").write_text("".join(f"{line}\n" for line in lines))
        return [value for table in Reading(tmp_path / "file", **options) for value in table["value"].to_pylist()]

    return read


def urls(paths):
    return [f"http://host{number}.example/{path}" for number, path in enumerate(paths.split())]


@pytest.mark.parametrize("paths", ["a,b.exe c,d.zip e,f.html", "w_1,h_2/x img,3/y", "a;b.php c;d.php", "a,b.exe"])
def test_urls_that_all_hold_a_delimiter_stay_whole(read, paths):
    assert read(urls(paths)) == urls(paths)


@pytest.mark.parametrize(
    "paths",
    [
        "a.exe,Win32/Emotet b.dll,win.qbot",
        ",phishing ,malware",
        "login,phishing pay,phishing",
        "a,12/20/2026 b,12/21/2026",
        "a,192.0.2.1,c2 b,192.0.2.2,bot",
    ],
)
def test_a_table_with_no_header_is_still_one(read, paths):
    assert read(urls(paths)) == [url.partition(",")[0] for url in urls(paths)]


@pytest.mark.parametrize("delimiter", ",;|")
@pytest.mark.parametrize("other", ["http://b.example/plain", "b.example", "a1" * 16])
def test_a_line_without_the_delimiter_shows_a_list(read, delimiter, other):
    whole = urls("x.php,word y.html,page z,,more w.aspx,2026-01-01 v.php,last".replace(",", delimiter))
    assert read(["URLs", *whole[:-1], f"{whole[-1]} # new", other]) == [*whole, other]


@pytest.mark.parametrize("paths", ["a,b c,d", "x.php,word", "x.php,word y.html,page", "a.exe,x b.exe,y c.exe,z d.exe"])
def test_where_the_signs_are_missing_or_disagree_the_refusal_names_both_remedies(read, paths):
    lines = urls(paths)
    with pytest.raises(Refused, match=r"--column 1.*double quotes"):
        read(lines)
    assert read(lines, columns=["1"]) == [line.partition(",")[0] for line in lines]
    assert read(f'"{line}"' for line in lines) == lines


def test_a_row_that_is_wider_than_the_others_is_not_cut(read):
    assert read(f"{url},2026-01-01" for url in urls("a b c x.php,word")) == urls("a b c")
