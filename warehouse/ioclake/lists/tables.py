"""Rows into entries, whether they come from CSV, a sheet or JSON."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice, pairwise

from ioclake.lists import names
from ioclake.lists.cells import EMPTY, first_group, texts_in
from ioclake.lists.columns import Choice, Column, Row, choose, listed
from ioclake.lists.details import confidence, day_comes_first, level, marking, moment, strictest, tags
from ioclake.lists.entries import Account, Details, Entry, Stance
from ioclake.text import counted

Numbered = tuple[int, Row]

CHUNK_ROWS = 20_000
_SAMPLE_ROWS = 300
_TITLE_ROWS = 200
_COMMENT = re.compile(r"\s*(?:#fields$|[#;!]+|//)\s*")
_NOT_A_NAME = re.compile(r"^[\d\W]{2,}$|^\d|://|@\w|\\")
_NO = frozenset({"0", "false", "no", "n"})


def read_grid(rows: Iterator[Numbered], account: Account, tlp: str | None = None) -> Iterator[Entry]:
    """A table as people keep it: perhaps with a title, comments, no header, or a second table below the first."""
    opening = list(islice(rows, CHUNK_ROWS))
    remarks = (" ".join(row) for _, row in opening if _is_comment(row) or sum(map(bool, row)) == 1)
    tlp = strictest([tlp, *(marking(text) for text in remarks if not first_group(text))])
    starts = [0, *_later_headers([row for _, row in opening]), len(opening)]
    for start, stop in pairwise(starts):
        section = opening[start:stop]
        place, header = find_header([row for _, row in section[:_TITLE_ROWS]])
        tlp = strictest([tlp, *(marking(" ".join(row)) for _, row in section[: place + 1])])
        body = chain(section[place + 1 :], rows if stop == len(opening) else ())
        data = (one for one in body if any(one[1]) and not _is_comment(one[1]) and one[1] != header)
        yield from read_rows(list(header), data, account, tlp)


def _is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith(("#", ";", "//"))


def find_header(rows: Sequence[Row]) -> tuple[int, Row]:
    """The place and the names of the header, or -1 and none. It may be the last of some comments.

    Of the rows above the first value, it is the one with the most names that we know, then the fullest.
    """
    first = next((n for n, row in enumerate(rows) if not _is_comment(row) and any(map(first_group, row))), len(rows))
    width = len(rows[first]) if first < len(rows) else 0
    best: tuple[int, Row] = (-1, [])
    most = (0, 0)
    for place, row in enumerate(rows[:first]):
        commented = _is_comment(row)
        row = [cell.strip() for cell in row]
        if commented:
            row = row[1:] if row[0] == "#fields" else [_COMMENT.sub("", row[0], 1).strip('"'), *row[1:]]
        filled = [cell for cell in row if cell]
        if any(len(cell) > 80 or _NOT_A_NAME.search(cell) for cell in filled):
            continue
        score = sum(map(names.is_known, filled)), len(filled)
        fits = (score[0] and len(row) >= width) if commented else (score[0] or len(filled) > 1)
        # One cell above several is a title, unless the rows have no more.
        if fits and score > most and (len(filled) > 1 or not width or sum(map(bool, rows[first])) == 1):
            best, most = (place, row), score
    return best


def _later_headers(rows: Sequence[Row]) -> Iterator[int]:
    """Where another table starts: after a gap or a title, a row of names of which one is a kind of value."""
    seen_value = False
    for place, (above, row) in enumerate(pairwise([[], *rows])):
        if not seen_value:
            seen_value = any(map(first_group, row[:50]))
        elif sum(map(bool, above)) < 2 and not any(map(first_group, above)) and not any(map(first_group, row)):
            filled = [cell for cell in row if cell]
            named = any(names.is_plain(cell) or names.is_generic(cell) for cell in filled)
            if (named or len(filled) > 1) and filled and 2 * sum(map(names.is_known, filled)) > len(filled):
                seen_value = False
                yield place


def read_rows(header: Row, rows: Iterator[Numbered], account: Account, tlp: str | None = None) -> Iterator[Entry]:
    """The columns are chosen from a sample, and again whenever one that was empty is filled. `header` may grow."""
    named = bool(header)
    sample: list[Row] = []
    unseen: set[int] = set()
    width, choice, count = 0, Choice(), 0
    unread: list[str] = []
    while chunk := list(islice(rows, CHUNK_ROWS)):
        count += len(chunk)
        if not named and account.unit != "record":
            header += [""] * (max(len(row) for _, row in chunk) - len(header))
        unseen.update(range(width, width := len(header)))
        for _, row in chunk:
            row += [""] * (width - len(row))
        fresh = {index: list(islice((row for _, row in chunk if row[index]), 30)) for index in unseen}
        if any(fresh.values()):
            spread = [row for _, row in chunk[:: len(chunk) // _SAMPLE_ROWS + 1]]
            sample += {id(row): row for row in chain(spread, *fresh.values())}.values()
            unseen -= {index for index, found in fresh.items() if found}
            choice = choose(header, sample, account)
        if choice.taken:
            yield from _entries(chunk, width, choice, _Details(choice, chunk, tlp, unread), account)
    if choice.taken:
        account.notes.append(f"Read {account.name} as {account.form}. {choice}")
    elif count:
        account.doubts.append(_why_none(header, choice, account))
    if unread:
        account.notes.append(
            f"Left out {counted(len(unread), 'date')}, such as {unread[0]!r}, which cannot be read or could mean two "
            "days. Write dates as 2026-01-31."
        )


def _why_none(header: Row, choice: Choice, account: Account) -> str:
    columns = listed([name or f"column {number}" for number, name in enumerate(header, 1)] or ["none"])
    if account.columns:
        return f"{account.name} has no column {listed(list(map(repr, account.columns)))}. It has {columns}."
    if choice.passed:
        return (
            f"{account.name} has no column of indicators. What stands in {listed(choice.passed)} only looks like them, "
            "as a link, an imphash or a certificate's hash does. If it is wanted, choose it with --column."
        )
    return f"{account.name} has no column of hashes, URLs, domains or addresses. It has {columns}."


class _Details:
    """Reads what a row says about its values."""

    def __init__(self, choice: Choice, chunk: list[Numbered], tlp: str | None, unread: list[str]) -> None:
        self._at = {role: [one.index for one in columns] for role, columns in choice.details.items()}
        self._tlp, self._unread = tlp, unread
        self._first_seen, self._valid_until = (self._time(role, chunk) for role in ("first_seen", "valid_until"))
        self._name, self._family, self._confidence = map(self.cell, ("name", "family", "confidence"))
        self._marks = [(role, index) for role in ("labels", "tlp", "pap") for index in self._at.get(role, ())]
        self._known: dict[tuple[str, ...], tuple[tuple[str, ...], str | None, str | None]] = {}

    def cell(self, role: str) -> Callable[[Row], str | None]:
        if role not in self._at:
            return lambda row: None
        index = self._at[role][0]
        return lambda row: None if (text := row[index].strip()).lower() in EMPTY else text

    def _time(self, role: str, chunk: list[Numbered]) -> Callable[[Row], datetime | None]:
        cell = self.cell(role)
        day_first = day_comes_first(filter(None, (cell(row) for _, row in chunk)))

        def read(row: Row) -> datetime | None:
            if (text := cell(row)) is None:
                return None
            if (found := moment(text, day_first)) is None and not text.startswith(("0000", "0001", "1970", "9999")):
                self._unread.append(self._unread[0] if self._unread else text)
            return found

        return read

    def _marked(self, cells: tuple[str, ...]) -> tuple[tuple[str, ...], str | None, str | None]:
        by_role = [(role, cell.strip()) for (role, _), cell in zip(self._marks, cells, strict=True)]
        tagged = [tags(cell) for role, cell in by_role if role == "labels"]
        tlp = [self._tlp, *(one[1] for one in tagged), *(level(cell, role) for role, cell in by_role if role == "tlp")]
        pap = [*(one[2] for one in tagged), *(level(cell, role) for role, cell in by_role if role == "pap")]
        return tuple(dict.fromkeys(label for one in tagged for label in one[0])), strictest(tlp), strictest(pap)

    def of(self, row: Row) -> Details:
        cells = tuple([row[index] for _, index in self._marks])
        labels, tlp, pap = self._known.get(cells) or self._known.setdefault(cells, self._marked(cells))
        sure = self._confidence(row)
        times = self._first_seen(row), self._valid_until(row)
        return Details(*times, self._name(row), self._family(row), labels, confidence(sure) if sure else None, tlp, pap)


def _entries(chunk: list[Numbered], width: int, choice: Choice, details: _Details, account: Account) -> Iterator[Entry]:
    type_of, wanted, action = map(details.cell, ("type", "wanted", "action"))
    together = _of_one_file(choice)
    previous: list[Entry] = []
    for number, row in chunk:
        if len(row) > width and _is_cut(row, width, choice.taken):
            account.reject(number, "invalid: more cells than the header has names; quote the URL", ",".join(row))
            continue
        written = type_of(row)
        stated = names.stated_type(written) if written else ""
        found = [[text for index in indexes for text in _texts(row, index, choice)] for indexes in together]
        if stated == "untracked" or (wanted(row) or "").lower() in _NO:
            why = f"its type is {written}" if stated == "untracked" else "it is not marked for detection"
            account.reject(number, f"untracked: {why}", row[choice.taken[0].index])
            continue
        stance: Stance = "allow" if (action(row) or "").lower().startswith("allow") else ""
        said = details.of(row)
        entries = [Entry(number, texts, said, stated or "", stance) for texts in found if texts]
        # A JSON record comes once for each of the records inside it.
        if entries != previous:
            yield from entries
        previous = entries


def _texts(row: Row, index: int, choice: Choice) -> Iterable[str]:
    cell = row[index].strip()
    return texts_in(f"{cell}-{row[choice.ends[index]].strip()}" if index in choice.ends else cell) if cell else ()


def _of_one_file(choice: Choice) -> list[list[int]]:
    """The columns, gathered where their hashes are those of one file: beside each other, in the same JSON object."""
    together: dict[object, list[int]] = {}
    for column in choice.taken:
        apart = choice.side_by_side or names.words(column.name).endswith("s")
        together.setdefault(column if apart else column.name.rpartition(".")[0], []).append(column.index)
    return list(together.values())


def _is_cut(row: Row, width: int, taken: list[Column]) -> bool:
    """Whether a delimiter that was not quoted has probably cut a URL in two. In a remark, a space would follow it."""
    urls = (one.index for one in taken if "/" in row[one.index])
    return any(row[width:]) and any(" " not in "".join(row[index + 1 : index + 3]) for index in urls)
