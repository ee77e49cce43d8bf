"""Choosing a table's columns, by what they hold and what they are called."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from itertools import combinations, pairwise

from ioclake.lists import names
from ioclake.lists.cells import EMPTY, are_file_names, group_of, is_defanged, texts_in, value_of
from ioclake.lists.details import marking, moment
from ioclake.lists.entries import Account, Refused
from ioclake.observables.kinds import Value

Row = list[str]


@dataclass(eq=False)
class Column:
    index: int
    name: str
    """Empty where the table has no header."""
    cells: dict[int, str]
    """Those of the sample that are filled, by row."""
    values: dict[int, Value] = field(default_factory=dict)
    """The first value of each cell that has one."""
    groups: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        return self.name or f"column {self.index + 1}"

    @property
    def group(self) -> str:
        return self.groups.most_common(1)[0][0]

    def share(self, count: int) -> float:
        return count / max(len(self.cells), 1)

    def stands_beside(self, other: "Column") -> bool:
        """Whether the other column is filled wherever this one is, so that this one may only describe it."""
        return other is not self and self.values.keys() <= other.cells.keys()


@dataclass
class Choice:
    taken: list[Column] = field(default_factory=list)
    passed: list[Column] = field(default_factory=list)
    """Those that hold values, but not indicators."""
    ends: dict[int, int] = field(default_factory=dict)
    """For a column of the addresses with which ranges start, the column of those with which they end."""
    details: dict[str, list[Column]] = field(default_factory=dict)
    side_by_side: bool = False
    """The columns are separate lists, so the cells of a row have nothing to do with each other."""

    def __str__(self) -> str:
        told = [f"Took {listed(self.taken)}" + (", each with its range's end" if self.ends else "")]
        for role in ("first_seen", "valid_until", "family", "labels", "confidence", "tlp", "pap"):
            if role in self.details:
                label = role.upper() if len(role) == 3 else role.replace("_", " ")
                told.append(f"{label} from {listed(self.details[role])}")
        passed = f" Passed over {listed(self.passed)}; --column takes any column." if self.passed else ""
        return "; ".join(told) + "." + passed


def listed(columns: Sequence[object]) -> str:
    *most, last = [*map(str, columns[:12]), *([f"{len(columns) - 12} more"] if len(columns) > 12 else [])]
    return f"{', '.join(most)} and {last}" if most else last


def choose(header: Sequence[str], sample: Sequence[Row], account: Account) -> Choice:
    """Raises Refused where two columns have an equal claim."""
    columns = [
        Column(index, name, {n: cell for n, row in enumerate(sample) if (cell := _filled(row, index))})
        for index, name in enumerate(header)
    ]
    types = _type_column(columns)
    for column in columns:
        _find_values(column, types)
    holding = [one for one in columns if _holds_values(one)]
    choice = Choice(ends=_range_ends(holding))
    holding = [one for one in holding if one.index not in choice.ends.values()]
    if account.columns:
        choice.taken = _asked_for(columns, account)
    else:
        only_lists = all(one in holding and not _is_lookalike(one) for one in columns if one.cells)
        choice.side_by_side = only_lists and any(one.group != "hash" for one in holding)
        hashes = [one for one in holding if set(one.groups) == {"hash"}]
        ruled_out = hashes if account.other_hashes and len(hashes) == 1 else []
        choice.taken = _indicators([one for one in holding if one not in ruled_out], columns, types, choice)
        _refuse_rivals(choice.taken, account)
        choice.passed = [one for one in holding if one not in choice.taken]
    choice.details = _details([one for one in columns if one.cells and one not in choice.taken])
    if types and len(choice.taken) == 1 and _is_typed(choice.taken[0], types, asked=bool(account.columns)):
        choice.details["type"] = [types]
    return choice


def _is_typed(column: Column, types: Column, *, asked: bool) -> bool:
    """Beside a column of one kind, `type` usually means something else, such as `Email` or `Text file`."""
    return _agreement(column, types) > 0.5 or not (asked or names.named_group(column.name))


def _filled(row: Row, index: int) -> str:
    cell = row[index].strip() if index < len(row) else ""
    return "" if cell.lower() in EMPTY else cell


def _type_column(columns: list[Column]) -> Column | None:
    """The column that says of each row whether it is a URL, a hash, a file's name and so on."""
    best, most = None, 0.0
    for column in columns:
        stated = [found for cell in column.cells.values() if (found := names.stated_type(cell))]
        named = names.detail_of(column.name) == ("type", 0)
        share = column.share(len(stated))
        if stated and (named or (share > 0.6 and set(stated) != {"untracked"})) and share + named > most:
            best, most = column, share + named
    return best


def _find_values(column: Column, types: Column | None) -> None:
    for number, cell in column.cells.items():
        texts = texts_in(cell[:4000])
        if texts and (group := group_of(texts[0])):
            column.values[number] = value_of(texts[0])
            column.groups[group] += 1
    if types and column.values and column is not types:
        # Rows of file names and mutexes do not count against the column that holds them.
        for number, cell in types.cells.items():
            if number not in column.values and names.stated_type(cell) in ("untracked", None):
                column.cells.pop(number, None)


def _holds_values(column: Column) -> bool:
    named = names.is_generic(column.name) or names.is_plain(column.name)
    return bool(column.values) and (named or column.share(len(column.values)) >= 0.5)


def _range_ends(holding: list[Column]) -> dict[int, int]:
    for start, end in pairwise(holding):
        with suppress(ValueError, KeyError, TypeError):
            pairs = [(ip_address(one.value), ip_address(end.values[n].value)) for n, one in start.values.items()]
            named = {"start", "first", "from", "begin"} & set(names.words(start.name).split())
            whole = all(first.packed[-1] == 0 and last.packed[-1] == 255 for first, last in pairs)
            if (named or whole) and all(int(first) <= int(last) for first, last in pairs):
                return {start.index: end.index}
    return {}


def _asked_for(columns: list[Column], account: Account) -> list[Column]:
    taken = []
    for asked in account.columns:
        wanted = names.words(asked)
        found = [one for one in columns if one.name and wanted == names.words(one.name)]
        found = found or [one for one in columns if one.name and wanted == names.words(one.name.rpartition(".")[2])]
        found = found or [one for one in columns if wanted.removeprefix("column ") == str(one.index + 1)]
        if found:
            account.found_columns.add(asked)
        taken += found
    return list(dict.fromkeys(taken))


def _indicators(holding: list[Column], columns: list[Column], types: Column | None, choice: Choice) -> list[Column]:
    left = [one for one in holding if not _is_lookalike(one)]
    if types and any(names.stated_type(cell) != "untracked" for cell in types.cells.values()):
        left = [one for one in left if one.name or _agreement(one, types) >= 0.5]
    left = [one for one in left if not _is_link(one, left)] or left
    # Each test names the columns that have a better claim than whatever stands beside them.
    claims: list[Callable[[Column], object]] = [
        lambda one: names.is_generic(one.name) or one.index in choice.ends,
        lambda one: types is not None and not one.name and _agreement(one, types) > 0.8,
        lambda one: names.named_group(one.name) or _is_marked(one) or (one.group == "hash" and "." not in one.name),
    ]
    for has_claim in claims:
        better = list(filter(has_claim, left))
        left = [one for one in left if one in better or not (one.name or types) or not _yields(one, better)]
    looked_up = any(names.is_looked_up(one.name) for one in columns)
    return [one for one in left if not any(_describes(one, other, looked_up, choice.side_by_side) for other in left)]


def _yields(column: Column, better: list[Column]) -> bool:
    """A lone link, as in a record about the feed itself, yields even to those that are not beside it."""
    return _beside(column, better) or (len(column.values) == 1 and column.group in ("url", "domain") and bool(better))


def _beside(column: Column, others: list[Column]) -> bool:
    return any(map(column.stands_beside, others))


def _is_marked(column: Column) -> bool:
    """Whether its name or its defanging says that it is hostile."""
    return names.is_hostile(column.name) or any(map(is_defanged, column.cells.values()))


def _is_lookalike(column: Column) -> bool:
    if names.is_lookalike(column.name, column.group):
        return True
    unnamed = set(column.groups) == {"domain"} and not (names.named_group(column.name) or names.is_generic(column.name))
    return unnamed and are_file_names(one.value for one in column.values.values())


def _is_link(column: Column, others: list[Column]) -> bool:
    """Whether it points at the producer's own pages: all on one site, while the values beside it vary."""
    if set(column.groups) != {"url"} or _is_marked(column) or names.is_generic(column.name):
        return False
    rows = column.values.values()
    if names.is_plain(column.name):
        # In JSON, the address of the report or the feed, above its records.
        below = [one for one in others if one.name.count(".") > column.name.count(".") and one.group != "address"]
        below = others if len(rows) > 2 else below
        return len({one.value for one in rows}) == 1 and any(one.stands_beside(column) for one in below)
    return len(rows) > 1 and len({one.host for one in rows}) == 1 and _beside(column, others)


def _agreement(column: Column, types: Column) -> float:
    stated = {n: group for n, cell in types.cells.items() if (group := names.stated_type(cell))}
    judged = [(group, column.values.get(n)) for n, group in stated.items() if group != "untracked"]
    agreeing = sum(value is not None and group_of(value.value) == group for group, value in judged)
    return agreeing / len(judged) if judged else 0


def _describes(column: Column, other: Column, looked_up: bool, side_by_side: bool) -> bool:
    """Whether a column only says where the other's value is hosted, or where it leads."""
    if "hash" in (column.group, other.group) or not column.stands_beside(other):
        return False
    if other.group == "url" and column.group != "url":
        hosts = {n: one.host or "" for n, one in other.values.items()}
        if all(hosts.get(n, "").endswith(one.value) for n, one in column.values.items()):
            return True
    if side_by_side or _is_marked(column):
        return False
    if column.group == other.group:
        return (names.is_plain(other.name) or _is_marked(other)) and not names.is_plain(column.name)
    if other.group == "url":
        return column.group == "address" and (bool(column.name) or other.index < column.index)
    return looked_up and column.group != "url" and other.index < column.index


def _refuse_rivals(taken: list[Column], account: Account) -> None:
    for one, other in combinations(taken, 2):
        rows = one.values.keys() & other.values.keys()
        if not rows or all(one.values[n] == other.values[n] for n in rows):
            continue
        if one.group == other.group == "hash":
            alike = any(one.values[n].kind == other.values[n].kind for n in rows)
            rivals = alike and not (names.named_group(one.name) and names.named_group(other.name))
        elif names.is_known(one.name) or names.is_known(other.name) or _is_marked(one):
            alike = one.group == other.group and any(one.values[n].kind == other.values[n].kind for n in rows)
            # `source.ip` and `destination.ip` are not plain beside each other.
            plain = one.name.rpartition(".")[0] == other.name.rpartition(".")[0]
            rivals = alike and not all(
                _is_marked(each) or (plain and names.is_plain(each.name)) for each in (one, other)
            )
        else:
            # With no names to go by, a URL beside another value may be an indicator or the link to a report on it.
            rivals = one.group == other.group or (other.group == "url" and not _is_marked(other))
        if rivals:
            shown = [f"{each} (such as {next(iter(each.cells.values()))[:60]!r})" for each in taken]
            raise Refused(
                f"{account.name} has several columns that may hold its values: {listed(shown)}. "
                f"Choose with --column, as in --column {one.name or one.index + 1!r}; give it again for each other one."
            )


def _details(columns: list[Column]) -> dict[str, list[Column]]:
    found: dict[str, list[Column]] = {}
    # In JSON a record's own field, which has the longer name, wins over that of its envelope.
    ranked = [(detail, one) for one in columns if (detail := names.detail_of(one.name) or _by_content(one))]
    for (role, _), column in sorted(ranked, key=lambda pair: (pair[0][1], -pair[1].name.count("."))):
        if role in ("labels", "tlp", "pap") or (role != "type" and role not in found):
            found.setdefault(role, []).append(column)
    return found


def _by_content(column: Column) -> tuple[str, int] | None:
    cells = column.cells.values()
    if all(len(cell) < 25 and marking(cell) for cell in cells):
        return "tlp", 9
    if not column.name and column.share(sum(cell.startswith("#") for cell in cells)) > 0.8:
        return "labels", 9
    dates = (cell for cell in cells if re.search(r"\d[-/ :]", cell) and (moment(cell, True) or moment(cell, False)))
    if not column.name and column.share(sum(1 for _ in dates)) > 0.8:
        return "first_seen", 9
    return None
