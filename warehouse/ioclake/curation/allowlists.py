"""Reading an allowlist: one entry a line, or a MISP warning list."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from ioclake.curation.rules import Rule, parse_rule
from ioclake.errors import UsageError
from ioclake.observables.kinds import InvalidValue, address_range
from ioclake.text import counted, decode

MAX_BYTES = 64_000_000
MAX_ENTRIES = 500_000

_COMMENT = re.compile(r"(?:^|\s)#.*")
# A second column or a remark would become part of a URL, which then covers nothing.
_MORE_THAN_A_URL = re.compile(r"\s|^(?:[^/]*//)?[^/?]*[,;|]")
_SHOWN = 5


class Allowlist(NamedTuple):
    name: str
    rules: list[Rule]
    encoding: str
    skipped: list[str]
    """A sentence for each entry of a warning list that is no hash, URL, name, address or range."""


class _WarningList(msgspec.Struct):
    entries: list[str] = msgspec.field(name="list")
    name: str = ""
    type: str = "string"


def read_allowlist(path: Path, *, with_urls: bool = False, encoding: str | None = None) -> Allowlist:
    text, encoding = decode(_read(path), encoding)
    if _is_json(text):
        warnings = _warning_list(path, text)
        name, (rules, problems) = warnings.name, _rules(path, _warning_entries(warnings), with_urls)
    else:
        name, (rules, problems) = path.stem, _rules(path, _lines(text), with_urls)
        # Its author can mend it, and a line that is dropped leaves something of theirs blocked.
        if problems:
            count = counted(len(problems), "line")
            raise UsageError(
                f"Nothing was suppressed. In {path}, correct {count}, or start each with #.\n{some(problems)}"
            )
    if not rules:
        raise UsageError(f"{path} holds no hash, URL, domain, address or range, so nothing was changed.")
    return Allowlist(name, rules, encoding, problems)


def name_of(path: Path) -> str:
    """The name that a file gives its set, even if the file is gone or has a bad line by now."""
    text = decode(_read(path))[0] if path.exists() else ""
    return _warning_list(path, text).name if _is_json(text) else path.stem


def some(sentences: list[str]) -> str:
    more = [f"And {len(sentences) - _SHOWN:,} more."] if len(sentences) > _SHOWN else []
    return "\n".join([*sentences[:_SHOWN], *more])


def _read(path: Path) -> bytes:
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_BYTES // 1_000_000} MB. Split it into several sets.")
    return data


def _is_json(text: str) -> bool:
    return text.lstrip().startswith("{")


def _lines(text: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(text.splitlines(), 1):
        # A spreadsheet leaves quotes and empty columns.
        if entry := _COMMENT.sub("", line.strip().strip(',;" \t')).strip(',;" \t'):
            yield f"Line {number}", entry


def _warning_list(path: Path, text: str) -> _WarningList:
    try:
        warnings = msgspec.json.decode(text, type=_WarningList)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} is not a MISP warning list ({error}).") from None
    if warnings.type not in ("string", "hostname", "cidr"):
        raise UsageError(
            f"{path} has the type {warnings.type!r}. Only string, hostname and cidr lists can be suppressed."
        )
    return msgspec.structs.replace(warnings, name=warnings.name.strip() or path.stem)


def _warning_entries(warnings: _WarningList) -> Iterator[tuple[str, str]]:
    """Each entry as a person would type what MISP means by it."""
    for number, written in enumerate(warnings.entries, 1):
        entry = written.strip()
        if warnings.type == "cidr":
            entry = str(address_range(entry) or entry)
        elif warnings.type == "hostname" and re.fullmatch(r"[^/:@*]*\.[^/:@*]*[^/:@*\d.][^/:@*]*", entry.strip(".")):
            entry = f"*.{entry.strip('.')}"
        yield f"Entry {number}", entry


def _rules(path: Path, entries: Iterable[tuple[str, str]], with_urls: bool) -> tuple[list[Rule], list[str]]:
    entries = list(entries)
    if len(entries) > MAX_ENTRIES:
        raise UsageError(
            f"{path} has {len(entries):,} entries, and the limit is {MAX_ENTRIES:,}. Split it into several sets."
        )
    rules: dict[str, Rule] = {}
    problems = []
    for place, entry in entries:
        try:
            rule = parse_rule(entry, with_urls=with_urls)
            if rule.kind == "url" and _MORE_THAN_A_URL.search(entry):
                raise InvalidValue(
                    f"{entry!r} is more than one value. Start a remark with #, and write a space as %20."
                )
        except InvalidValue as error:
            problems.append(f"{place}: {str(error)[:300]}")
        else:
            if rule.key not in rules or rules[rule.key].scope == "value":
                rules[rule.key] = rule
    return list(rules.values()), problems
