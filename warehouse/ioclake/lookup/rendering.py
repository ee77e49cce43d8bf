"""Cards as text for a terminal, or as Markdown for a ticket. Feed text stays text in both."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ioclake.catalog.lookup.public_suffixes import top_level_domains
from ioclake.formatting import for_people
from ioclake.observables.kinds import defang

_DOTTED = re.compile(r"(?<![\w-])[\w-]++(?:\.[\w-]++)++")
# `a_b` and `[.]` are left readable. The latter makes no link unless a bracket or a colon follows: those are escaped.
_MARKUP = re.compile(r"(\[[.@]\]|(?<=[^\W_])_(?=[^\W_]))|[\\`*_\[\]|~$]|(?<=\])[(:]|&(?=#?\w+;)|^[#+=-]")
_LIST_NUMBER = re.compile(r"^\d++(?=[.)](?: |$))")


@dataclass
class Card:
    kind: str
    value: str
    lines: list[tuple[str, str]]
    """A label and its text. An empty label continues the one before."""
    sections: dict[str, list[str]] = field(default_factory=dict)
    """By heading."""


def as_text(cards: Iterable[Card]) -> Iterator[str]:
    for index, card in enumerate(cards):
        value = defang("url", card.value) if card.kind == "url" else card.value
        yield "\n" * bool(index) + f"{card.kind} {for_people(value)}\n"
        yield from (f"  {label:<9}{for_people(text)}\n" for label, text in card.lines)
        for heading, lines in card.sections.items():
            yield f"\n  {for_people(heading)}\n"
            yield from (f"    {for_people(line)}\n" for line in lines)


def as_markdown(cards: Iterable[Card]) -> Iterator[str]:
    for index, card in enumerate(cards):
        yield "\n" * bool(index) + f"## {card.kind} {markdown(defang(card.kind, card.value))}\n\n"
        for label, text in card.lines:
            shown = "URLs" if label == "urls" else label.capitalize()
            yield f"- **{shown}:** {markdown(text)}\n" if label else f"  - {markdown(text)}\n"
        for heading, lines in card.sections.items():
            yield f"\n### {markdown(heading)}\n\n"
            yield from (f"- {markdown(line)}\n" for line in lines)


def markdown(text: str) -> str:
    """Text of which a tracker makes no link, mention, image or other markup."""
    plain = _DOTTED.sub(_defanged_host, for_people(text.strip())).replace("@", "[@]")
    escaped = _MARKUP.sub(lambda found: found[1] or f"\\{found[0]}", plain)
    return _LIST_NUMBER.sub(r"\g<0>\\", escaped).replace("<", "&lt;").replace(">", "&gt;")


def _defanged_host(found: re.Match[str]) -> str:
    """`setup.exe` and `T1055.001` stay as they are; `setup.zip` could be visited."""
    name = found[0]
    labels = name.lower().split(".")
    is_address = len(labels) >= 4 and all(label.isdigit() for label in labels[-4:])
    # A tracker may end a link before the last label.
    is_name = not top_level_domains().isdisjoint(labels[1:])
    return defang("domain", name) if is_address or is_name else name
