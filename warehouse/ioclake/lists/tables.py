"""Rows into entries, whether they come from CSV, a sheet or JSON."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from ioclake.lists import names
from ioclake.lists.cells import EMPTY, first_group, is_comment, texts_in
from ioclake.lists.columns import Choice, Column, Row, choose, listed
from ioclake.lists.details import confidence, day_comes_first, level, marking, moment, strictest, tags
from ioclake.lists.entries import BLOCK_ROWS, DETAILS, Account, Block, Refused, Stance
from ioclake.text import counted

T = TypeVar("T")
Numbered = tuple[int, Row]

MAX_COLUMNS = 2000
_SAMPLE_ROWS = 300
_TITLE_ROWS = 200
_COMMENT = re.compile(r"\s*(?:#fields$|[#;!]+|//)\s*")
_NOT_A_NAME = re.compile(r"^[\d\W]{2,}$|^\d|://|@\w|\\")
_NEVER = ("0000", "0001", "1970", "9999")
_NO = frozenset({"0", "false", "no", "n"})


def read_grid(rows: Iterator[Numbered], account: Account, tlp: str | None = None) -> Iterator[Block]:
    """A table as people keep it: perhaps with a title, comments, no header, or a second table below the first."""
    opening = list(islice(rows, BLOCK_ROWS))
    remarks = (" ".join(row) for _, row in opening if _is_comment(row) or sum(map(bool, row)) == 1)
    tlp = strictest([tlp, *(marking(text) for text in remarks if not first_group(text))])
    starts = [0, *_later_headers([row for _, row in opening]), len(opening)]
    for start, stop in pairwise(starts):
        section = opening[start:stop]
        place, header = find_header([row for _, row in section[:_TITLE_ROWS]])
        tlp = strictest([tlp, *(marking(" ".join(row)) for _, row in section[: place + 1])])
        body = chain(section[place + 1 :], rows if stop == len(opening) else ())
        data = (one for one in body if any(row := one[1]) and not is_comment(row[0]) and row != header)
        yield from read_rows(list(header), data, account, tlp)


def _is_comment(row: Row) -> bool:
    return bool(row) and is_comment(row[0])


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
        fits = (
            (score[0] and len(row) >= width)
            if commented
            else (score[0] or (len(filled) > 1 and 2 * len(filled) > width))
        )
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


def read_rows(header: Row, rows: Iterator[Numbered], account: Account, tlp: str | None = None) -> Iterator[Block]:
    """The columns are chosen from a sample, and again whenever one that was empty is filled. `header` may grow."""
    named = bool(header)
    sample: list[Row] = []
    unseen: set[int] = set()
    width, choice, count = 0, Choice(), 0
    unread: Counter[str] = Counter()
    while chunk := list(islice(rows, BLOCK_ROWS)):
        count += len(chunk)
        usual = len(header)
        if not named and account.unit != "record":
            widths = Counter(len(row) for _, row in chunk)
            header += [""] * (max(widths) - len(header))
            # With no header, the width of nearly all rows stands for it.
            ((commonest, fitting),) = widths.most_common(1)
            usual = commonest if commonest > 1 and 4 * fitting >= 3 * len(chunk) else len(header)
        if len(header) > MAX_COLUMNS:
            raise Refused(f"{account.name} has over {MAX_COLUMNS:,} columns, which is the limit.")
        unseen.update(range(width, width := len(header)))
        for _, row in chunk:
            if len(row) < width:
                row += [""] * (width - len(row))
        fresh = {index: list(islice((row for _, row in chunk if row[index]), 30)) for index in unseen}
        if any(fresh.values()):
            spread = [row for _, row in chunk[:: len(chunk) // _SAMPLE_ROWS + 1]]
            sample += {id(row): row for row in chain(spread, *fresh.values())}.values()
            unseen -= {index for index, found in fresh.items() if found}
            choice = choose(header, sample, account)
        if choice.taken:
            columns = _Chunk(chunk, choice)
            yield from _blocks(columns, usual, columns.details(tlp, unread), account)
    if choice.taken:
        account.notes.append(f"Read {account.name} as {account.form}. {choice}")
    elif count:
        account.doubts.append(_why_none(header, choice, account))
    if unread:
        account.notes.append(
            f"Left out {counted(unread.total(), 'date')}, such as {next(iter(unread))!r}, which cannot be read or "
            "could mean two days. Write dates as 2026-01-31."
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


class _Chunk:
    """Some rows, read a column at a time. Whatever repeats in a column is worked out once."""

    def __init__(self, chunk: list[Numbered], choice: Choice) -> None:
        self.numbers, self.rows = zip(*chunk, strict=True)
        self.choice = choice

    def cells(self, index: int) -> list[str]:
        cells = [row[index].strip() for row in self.rows]
        # A spreadsheet keeps the quotes of `a, "b"` as part of the cell.
        quoted = cells[0].startswith('"')
        return (
            [cell[1:-1] if cell.startswith('"') and cell.endswith('"') else cell for cell in cells] if quoted else cells
        )

    def read(self, role: str, meaning: Callable[[str], T], absent: T) -> list[T]:
        """What each cell of the column with this role means."""
        if role not in self.choice.details:
            return [absent] * len(self.rows)
        cells = self.cells(self.choice.details[role][0].index)
        meanings = {cell: absent if cell.lower() in EMPTY else meaning(cell) for cell in set(cells)}
        return list(map(meanings.__getitem__, cells))

    def times(self, role: str, unread: Counter[str]) -> pa.Array:
        cells = self.read(role, str, None)
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                times = pa.array(cells, pa.string()).cast(pa.timestamp("us", zone)).cast(pa.timestamp("us", "UTC"))
                years = pc.year(times)
                return pc.if_else(pc.and_(pc.greater(years, 1970), pc.less(years, 9999)), times, None)
        day_first = day_comes_first(filter(None, set(cells)))
        found = {cell: moment(cell, day_first) for cell in set(cells) if cell}
        missed = [cell for cell in cells if cell and not found[cell] and not cell.startswith(_NEVER)]
        if missed:
            unread[next(iter(unread), missed[0])] += len(missed)
        return pa.array([found[cell] if cell else None for cell in cells], pa.timestamp("us", "UTC"))

    def marks(self, tlp: str | None) -> list[pa.Array]:
        """The labels, TLP and PAP."""
        columns = [(role, one) for role in ("labels", "tlp", "pap") for one in self.choice.details.get(role, ())]
        keys = list(zip(*(self.cells(one.index) for _, one in columns), strict=True)) or [()] * len(self.rows)
        places = {key: place for place, key in enumerate(set(keys))}
        labels, levels, paps = [], [], []
        for key in places:
            cells = [(role, cell) for (role, _), cell in zip(columns, key, strict=True)]
            tagged = [tags(cell) for role, cell in cells if role == "labels"]
            labels.append(list(dict.fromkeys(label for one in tagged for label in one[0])))
            levels.append(strictest([tlp, *(one[1] for one in tagged), *(level(c, r) for r, c in cells if r == "tlp")]))
            paps.append(strictest([*(one[2] for one in tagged), *(level(c, r) for r, c in cells if r == "pap")]))
        rows = pa.array(map(places.__getitem__, keys), pa.int32())
        distinct = {"labels": labels, "tlp": levels, "pap": paps}
        return [pa.array(cells, DETAILS.field(name).type).take(rows) for name, cells in distinct.items()]

    def details(self, tlp: str | None, unread: Counter[str]) -> pa.Table:
        labels, levels, paps = self.marks(tlp)
        times = [self.times(role, unread) for role in ("first_seen", "valid_until")]
        texts = [self.read(role, str, None) for role in ("name", "family")]
        sure = self.read("confidence", confidence, None)
        return pa.table([*times, *texts, labels, sure, levels, paps], schema=DETAILS)

    def texts(self, indexes: list[int]) -> list[Sequence[str]]:
        columns = []
        for index in indexes:
            cells = self.cells(index)
            if index in self.choice.ends:
                ends = self.cells(self.choice.ends[index])
                cells = [f"{start}-{end}".strip("-") for start, end in zip(cells, ends, strict=True)]
            columns.append([texts_in(cell) if cell else [] for cell in cells])
        return [*columns[0]] if len(columns) == 1 else [[*chain(*found)] for found in zip(*columns, strict=True)]


def _blocks(chunk: _Chunk, width: int, details: pa.Table, account: Account) -> Iterator[Block]:
    # Authors call a bare name a URL, and mean the site.
    stated = chunk.read("type", lambda cell: (names.stated_type(cell) or "").replace("url", ""), "")
    wanted = chunk.read("wanted", lambda cell: cell.lower() not in _NO, True)
    withdrawn = chunk.read("withdrawn", lambda cell: cell.lower() not in _NO, False)
    stances = chunk.read("action", _stance, _stance(""))
    taken = chunk.choice.taken
    left_out = []
    for place, row in enumerate(chunk.rows):
        if stated[place] == "untracked":
            reason = f"untracked: its type is {row[chunk.choice.details['type'][0].index]}"
        elif withdrawn[place] or not wanted[place]:
            reason = "untracked: it is withdrawn, or not marked for detection"
        elif len(row) > width and _is_cut(row, width, taken):
            reason = "invalid: the row has more cells than the header. Put a URL that holds a comma in quotes"
        else:
            continue
        left_out.append(place)
        account.reject(chunk.numbers[place], reason, row[taken[0].index])
    for indexes in _of_one_file(chunk.choice):
        texts = chunk.texts(indexes)
        for place in left_out:
            texts[place] = ()
        yield Block(chunk.numbers, texts, details, stated, stances)


def _stance(action: str) -> Stance:
    return "allow" if action.lower().startswith("allow") else ""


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
