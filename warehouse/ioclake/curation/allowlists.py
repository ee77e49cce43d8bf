"""An allowlist as rules. The list reader finds the entries; what each of them covers is decided here."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ioclake.curation.rules import Rule, parse_rule
from ioclake.errors import UsageError
from ioclake.lists.entries import Stance
from ioclake.lists.reader import Reading
from ioclake.observables.kinds import InvalidValue, refang
from ioclake.text import counted

MAX_ENTRIES = 1_000_000

_SITE = re.compile(r"(?:(?:https?|\*)://)?(?P<host>[^/:?#@\s]+|\[[^/\]]+\])(?::\d+)?(?:/(?P<everything>\*)?)?", re.I)
_MORE_THAN_A_URL = re.compile(r"^[^:]*\s|^(?:[^/]*//)?[^/?]*[,;|]")
_SHOWN = 5


class Allowlist(NamedTuple):
    name: str
    rules: list[Rule]
    notes: list[str]
    """How the file was read, and what was left out."""


def read_allowlist(
    path: Path, *, with_urls: bool = False, encoding: str | None = None, columns: Sequence[str] = ()
) -> Allowlist:
    reading = Reading(path, columns=columns, encoding=encoding, prose=False)
    by_stance: dict[Stance, dict[str, Rule]] = {"": {}, "allow": {}, "block": {}}
    mistakes = []
    entries = (zip(one.numbers, one.texts, one.stated, one.stances, strict=True) for one in reading.blocks())
    for number, texts, stated, stance in chain.from_iterable(entries):
        rules = by_stance[stance]
        # The address to which a hosts file pins a name is not itself allowed.
        for text in texts[1:] if stated == "hosts" else texts:
            try:
                for rule in _rules(text, with_urls):
                    if rule.key not in rules or rules[rule.key].scope == "value":
                        rules[rule.key] = rule
            except InvalidValue as error:
                reading.reject(number, f"invalid: {str(error)[:300]}", text)
                # The author of a plain list can correct it, and a dropped line leaves something of theirs blocked.
                if reading.form == "a list" and not stance:
                    mistakes.append(f"Line {number}: {str(error)[:300]}")
        if len(rules) > MAX_ENTRIES:
            raise UsageError(
                f"{path} has over {MAX_ENTRIES:,} entries, which is the limit. Split it into several sets."
            )
    if mistakes:
        count, lines = counted(len(mistakes), "line"), _some(mistakes, len(mistakes))
        raise UsageError(f"Nothing was suppressed. In {path}, correct {count}, or start each with #.\n{lines}")
    # DNS filters take any rule in an allowlist as an exception. A list that has both kinds means what it says.
    blocking = by_stance.pop("block") if by_stance["allow"] else {}
    found = list(dict.fromkeys(rule for rules in by_stance.values() for rule in rules.values()))
    if not found:
        raise UsageError(f"{path} holds no hash, URL, domain, address or range, so nothing was changed.")
    return Allowlist(reading.title or path.stem, found, [*reading.notes, *_left_out(reading, len(blocking))])


def name_of(path: Path) -> str:
    """The name that a file gives its set, even if the file is gone or has a bad line by now."""
    reading = Reading(path)
    with suppress(UsageError):
        next(reading.blocks(), None)
    return reading.title or path.stem


def _rules(text: str, with_urls: bool) -> Iterator[Rule]:
    """In a list, `host/`, `https://host` and `host:443` mean the site, and `host/*` all its URLs too."""
    site = _SITE.fullmatch(refang(text)) if "/" in text or ":" in text else None
    if site and (site["host"].startswith("[") or "." in site["host"]):
        host = parse_rule(site["host"], with_urls=with_urls or bool(site["everything"]))
        yield host
        if host.scope == "value":
            yield parse_rule(text)
        return
    rule = parse_rule(text, with_urls=with_urls)
    if rule.kind == "url" and _MORE_THAN_A_URL.search(text):
        raise InvalidValue(f"{text!r} is more than one value. Start a remark with #.")
    yield rule


def _left_out(reading: Reading, blocking: int) -> Iterator[str]:
    if reading.rejected:
        sentences = [f"{one.place}: {one.reason.partition(': ')[2]}" for one in reading.rejects[:_SHOWN]]
        yield f"Left out {counted(reading.rejected, 'entry', 'entries')}.\n{_some(sentences, reading.rejected)}"
    if blocking:
        yield f"Took the list's exceptions, and not its {counted(blocking, 'blocking rule')}."


def _some(sentences: list[str], count: int) -> str:
    return "\n".join([*sentences[:_SHOWN], *([f"And {count - _SHOWN:,} more."] if count > _SHOWN else [])])
