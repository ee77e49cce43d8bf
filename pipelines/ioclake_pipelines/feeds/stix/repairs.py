"""Slips in a pattern that have only one reading."""

import re
from contextlib import suppress

from ioclake_pipelines.feeds.stix.syntax import Node, PatternError, parse

# Strings are matched too, so that nothing inside one is touched.
_UNQUOTED_HASH_KEY = re.compile(r"'(?:[^'\\]++|\\.?)*+'?|(?<=file:hashes\.)([A-Za-z0-9]++(?:-[A-Za-z0-9]++)++)")
_ONE_COMPARISON = re.compile(r"(\[\s*+[\w-]++:[\w.'*\[\]-]++\s*+==?\s*+)'(.*)'\s*+\]", re.DOTALL)
_MORE_PATTERN = re.compile(
    r"'\s*+(?:\]|\)*+\s*+(?:AND|OR|FOLLOWEDBY)\b|,\s*+')|'\s++'|[\s\[(][\w-]++:[\w.'-]++\s*+(?:[=<>!]|(?:NOT|IN|LIKE|MATCHES)\b)",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"\\['\\]")


def parse_repaired(pattern: str) -> Node | None:
    """The pattern with its outer brackets, quotes round a hash key, and the escapes of its only string put in."""
    text = pattern.strip()
    if not text.lstrip("( ").startswith("["):
        text = "[" + text
    text = _UNQUOTED_HASH_KEY.sub(lambda found: f"'{found[1]}'" if found[1] else found[0], text)
    # Escapes are put in only before a closing bracket: without one, the pattern may be cut off inside its value.
    for candidate in (text, text + "]", _escaped(text)):
        with suppress(PatternError):
            return parse(candidate)
    return None


def _escaped(text: str) -> str:
    """The pattern of a producer that escapes nothing, or the text unchanged where there is another reading."""
    found = _ONE_COMPARISON.fullmatch(text)
    if found is None:
        return text
    head, value = found.groups()
    if "'" in value and _MORE_PATTERN.search(value):
        return text
    # Beside a bare apostrophe, `\\` may be one backslash or two. Beside a bare backslash, it is two.
    if "\\'" in value or ("\\\\" in value and "\\" not in _ESCAPE.sub("", value)):
        return text
    return head + "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "']"
