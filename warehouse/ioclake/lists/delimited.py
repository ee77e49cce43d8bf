"""Telling CSV and its relatives from other text, and splitting them into rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from string import digits

from ioclake.files.streams import MAX_LINE_BYTES
from ioclake.lists import names
from ioclake.lists.cells import are_file_names, first_group, group_of, is_comment, texts_in
from ioclake.lists.columns import Row
from ioclake.lists.details import moment
from ioclake.lists.entries import Account, Refused
from ioclake.lists.tables import Numbered, find_header

csv.field_size_limit(MAX_LINE_BYTES)

_COMMENTED = re.compile(r"^([^\s,;|]+|\w+://\S+)\s+(?:[#;]|//).*")
_UNQUOTED_PATH = re.compile(r'[^\s"]*[^\s"/:]/(?!/)[^\s"]*')
# A page's address may go on after its name, as in `x.php,word`. That of a folder or a download does not.
_FINISHED = re.compile(r".*/(?:[^/]*\w\.(?!php|aspx?|jsp|cgi|cfm|[ps]?htm|do$|pl$)[a-z]\w{1,4})?", re.IGNORECASE)
_END_OF_PATH = re.compile(r".*/.*|.*\w\.[a-z]\w{1,3}")


def delimiter_of(sample: Sequence[str], delimiters: str = "\t,;|") -> str | None:
    """The delimiter under which these lines are a table, if there is one."""
    scores = {delimiter: _score(sample, delimiter) for delimiter in delimiters}
    return max(filter(scores.__getitem__, scores), key=scores.__getitem__, default=None)


def holds_whole_urls(sample: Sequence[str], delimiter: str, account: Account) -> bool:
    """Whether the delimiter only stands inside the URLs of a list. Raises Refused where the signs are not one-sided."""
    lines = [_COMMENTED.sub(r"\1", line.strip()) for line in sample if line.strip() and not is_comment(line)]
    rows = [line.split(delimiter) for line in lines if delimiter in line]

    def most(test: Callable[[Row], object]) -> bool:
        return 2 * sum(map(bool, map(test, rows))) > len(rows)

    if not most(lambda row: _UNQUOTED_PATH.fullmatch(delimiter.join(row)) and first_group(row[0]) == "url"):
        return False
    if find_header([row for _, row in split_rows(sample, delimiter, None)])[1][1:] or most(_has_own_cells):
        return False
    finished = most(lambda row: _FINISHED.fullmatch(row[0]))
    goes_on = not finished and most(lambda row: _END_OF_PATH.fullmatch(row[-1]))
    # Labels come from a few words, and the ends of URLs do not.
    labelled = 2 * len({row[-1] for row in rows}) <= len(rows) and most(lambda row: row[-1].strip(digits))
    is_list = goes_on or any(delimiter not in line and first_group(line) for line in lines)
    is_table = finished or labelled or any(first_group(row[0]) not in ("url", None) for row in rows)
    if is_list != is_table:
        return is_list
    raise Refused(
        f"In {account.name}, {delimiter.join(rows[0])[:100]!r} may be one URL or a row of a table. "
        "For a table, give --column 1. For a list, put each URL in double quotes."
    )


def _has_own_cells(row: Row) -> bool:
    """Whether a gap, a date or another value follows the first cell."""
    dated = any(moment(cell, True) or moment(cell, False) for cell in row[1:])
    return dated or any(not cell or (first_group(cell) and not are_file_names([cell])) for cell in row[1:])


def _score(sample: Sequence[str], delimiter: str) -> tuple[int, ...]:
    lines = [line for line in sample if line.strip() and not is_comment(line)]
    piped = [line.startswith("|") for line in lines]
    if not any(delimiter in line for line in lines) or (any(piped) and not all(piped)):  # Markdown with text around it
        return ()
    rows = [row for _, row in split_rows(sample, delimiter, None)]
    place, header = find_header(rows)
    body = [row for row in rows[place + 1 :] if any(row) and not is_comment(row[0])]
    wide = [row for row in body if len(row) > 1]
    known = sum(map(names.is_known, header)) if len(header) > 1 and delimiter != " " else 0
    width, fitting = Counter(map(len, wide)).most_common(1)[0] if wide else (0, 0)
    holding = sum(any(map(_is_value, row)) for row in wide)
    # A sentence with commas can pass for a header, but not for one with short names, above rows as wide as itself.
    short = all(len(name.split()) <= 5 for name in header)
    if known and short and (2 * sum(len(row) == len(header) for row in body) >= len(body) or 2 * holding > len(body)):
        return 1, holding, known
    if delimiter == " " and not holding == fitting == len(body) > 1:
        return ()
    commented = sum(bool((found := _COMMENTED.fullmatch(line)) and first_group(found[1])) for line in lines)
    only_values = all(_is_value(cell) for row in wide for cell in row[:100] if cell) and (
        len(wide) < 2 or fitting < len(wide)
    )
    in_urls = all("/" in row[0] and ("?" in row[0] or "=" in row[1]) for row in wide)
    if (
        2 * commented >= len(lines)
        or (only_values and len(header) != width)
        or in_urls
        or (len(wide) < 2 and len(body) > 1)
    ):
        return ()
    return (0, holding, width) if 2 * holding > len(body) and 3 * len(wide) > 2 * len(body) else ()


def _is_value(cell: str) -> bool:
    """Whether a cell holds values and no sentence."""
    texts = texts_in(cell[:4000].strip())
    return bool(texts and group_of(texts[0])) and len(cell.split()) <= len(texts) + 1


def split_rows(lines: Iterable[str], delimiter: str, account: Account | None) -> Iterator[Numbered]:
    """Each row, with the number of its first line. With no account, a broken row is left out."""
    record: list[str] = []

    def fed() -> Iterator[str]:
        for line in lines:
            record.append(line)
            # A quote in a comment opens nothing.
            if line[:1] in "#;!/" and len(record) == 1 and line.count('"') % 2:
                line = line.replace('"', "")
            yield (line.strip().replace("\t", " ") if delimiter == " " else line) + "\n"

    reader = csv.reader(fed(), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 1
    while True:
        try:
            for row in reader:
                yield number, row
                number += len(record)
                record.clear()
            return
        except csv.Error:
            if len(record) == 1 and not record[0].count('"') % 2:
                yield (
                    number,
                    next(csv.reader([record[0].replace("\r", " ")], delimiter=delimiter, skipinitialspace=True)),
                )
            elif account:
                raise Refused(
                    f"{account.place(number)} opens a quote that is not closed. Correct it, or fetch the file again."
                ) from None
            number += len(record)
            record.clear()
