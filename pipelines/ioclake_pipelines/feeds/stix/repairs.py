"""Slips in a pattern or a value that have only one reading."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ioclake.observables.kinds import HASH_LENGTHS, InvalidValue, Value, normalise, refang
from ioclake_pipelines.feeds.stix.paths import kind_at
from ioclake_pipelines.feeds.stix.syntax import Comparison, Node, PatternError, parse

# Strings are matched too, so that nothing inside one is touched.
_UNQUOTED_HASH_KEY = re.compile(r"'(?:[^'\\]++|\\.?)*+'?|(?<=[:.]hashes\.)([A-Za-z0-9]++(?:-[A-Za-z0-9]++)++)")
_ONE_COMPARISON = re.compile(r"(\[\s*+[\w-]++:[\w.'*\[\]-]++\s*+==?\s*+)'(.*)'\s*+\]", re.DOTALL)
_COMPARISON = r"[\s\[(][\w-]++:[\w.'*\[\]-]{1,200}+\s*+(?:[=<>!]|(?:NOT|IN|LIKE|MATCHES)\b)"
_HOLDS_COMPARISON = re.compile(_COMPARISON, re.IGNORECASE)
_MORE_PATTERN = re.compile(rf"'\s*+(?:\]|\)*+\s*+(?:AND|OR|FOLLOWEDBY)\b|,\s*+')|'\s++'|{_COMPARISON}", re.IGNORECASE)
_ESCAPE = re.compile(r"\\['\\]")

# Up to the next value's opening quote, over the strings that are keys or timestamps.
_TO_VALUE = re.compile(r"(?:[^']*+(?<=[.:thb])'[^']*+')*+[^']*+'")
_AFTER_VALUE = (
    r"(?=\s*+,\s*+'|[\s)]*+(?:(?:AND|OR)[\s(]++(?:NOT\s++)?(?:EXISTS\s++)?[\w-]++:"
    r"|\][\s)]*+(?:\Z|(?:AND|OR|FOLLOWEDBY)[\s(]*+\[|(?:WITHIN|REPEATS|START)\s)))"
)
_WELL_FORMED_VALUE = re.compile(rf"(?:[^'\\]++|\\['\\])*+'{_AFTER_VALUE}")
_VALUE_END = re.compile(f"'{_AFTER_VALUE}")

_WITH_PORT = re.compile(r"(\[[^\]]++\]|[^:|]++|[^|]++(?=\|))[:|]([0-9]{1,5})")


def read_value(kind: str, text: str) -> tuple[Value, bool]:
    """A value as producers write it, and whether it came with a port. Raises InvalidValue."""
    try:
        return normalise(kind, text), False
    except InvalidValue:
        if kind == "url" and text != text.strip():
            return normalise(kind, text.strip())._replace(repaired=True), False
        found = _WITH_PORT.fullmatch(refang(text.strip()))
        if kind == "url" or kind in HASH_LENGTHS or found is None or int(found[2]) > 65535:
            raise
        return normalise(kind, found[1])._replace(repaired=True), True


def parse_repaired(pattern: str) -> Node | None:
    """The pattern with its outer brackets, quotes round a hash key, and its strings' escapes put in."""
    text = pattern.strip()
    if not text.lstrip("( ").startswith("["):
        text = "[" + text
    keyed = _with_quoted_keys(text)
    # Escapes are put in only before a closing bracket: without one, the pattern may be cut off inside its value.
    for candidate in (keyed, keyed + "]", _with_only_string_escaped(keyed)):
        with suppress(PatternError):
            return parse(candidate)
    with suppress(PatternError):
        return _parse_beside_hash(text)
    return None


def _with_quoted_keys(text: str) -> str:
    return _UNQUOTED_HASH_KEY.sub(lambda found: f"'{found[1]}'" if found[1] else found[0], text)


def _with_only_string_escaped(text: str) -> str:
    """The pattern of a producer that escapes nothing, or the text unchanged where there is another reading."""
    found = _ONE_COMPARISON.fullmatch(text)
    return text if found is None or _is_ambiguous(found[2]) else f"{found[1]}'{_escaped(found[2])}']"


def _parse_beside_hash(text: str) -> Node | None:
    """A file's name or path is often left unescaped. How it is read does not change the hash beside it."""
    parts, escaped, at = [], {}, 0
    while opening := _TO_VALUE.match(text, at):
        parts.append(opening[0])
        end = _WELL_FORMED_VALUE.match(text, opening.end())
        if end:
            parts.append(end[0])
        else:
            end = _VALUE_END.search(text, opening.end())
            value = text[opening.end() : end.start()] if end else ""
            if end is None or ("'" in value and _HOLDS_COMPARISON.search(value)):
                return None
            parts.append(f"{_escaped(value)}'")
            escaped[f"'{parts[-1]}"] = value
        at = end.end()
    tree = parse(_with_quoted_keys("".join(parts) + text[at:]))
    tracked = list(_tracked_literals(tree))
    if any(literal in escaped and _is_ambiguous(escaped[literal]) for _, literal in tracked):
        return None
    return tree if any(kind in HASH_LENGTHS and literal not in escaped for kind, literal in tracked) else None


def _tracked_literals(node: Node) -> Iterator[tuple[str, str]]:
    if not isinstance(node, Comparison):
        for operand in node.operands:
            yield from _tracked_literals(operand)
    elif kind := kind_at(node.path):
        yield from ((kind, literal) for literal in node.literals)


def _is_ambiguous(value: str) -> bool:
    if "'" in value and _MORE_PATTERN.search(value):
        return True
    # Beside a bare apostrophe, `\\` may be one backslash or two. Beside a bare backslash, it is two.
    return "\\'" in value or ("\\\\" in value and "\\" not in _ESCAPE.sub("", value))


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace("'", "\\'")
