"""A second opinion on a sample of a package, from the OASIS libraries."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ioclake.observables.kinds import InvalidValue
from ioclake_pipelines.feeds.stix.objects import LENIENT
from ioclake_pipelines.feeds.stix.paths import kind_at
from ioclake_pipelines.feeds.stix.patterns import read_pattern
from ioclake_pipelines.feeds.stix.repairs import read_value
from ioclake_pipelines.feeds.stix.rows import is_stix_language

# The OASIS parser needs seconds for a pattern this long.
_LONGEST_PATTERN = 20_000


@dataclass(frozen=True)
class Conformance:
    sampled: int
    conforming: int
    """Objects that `stix2.parse` accepts, custom types and properties allowed."""
    disagreements: list[str]
    """A sentence for each pattern in which the OASIS grammar and the reader find different values."""


def check_sample(objects: Sequence[str]) -> Conformance:
    """`objects` are JSON texts from `stix_objects`."""
    sampled = conforming = 0
    disagreements = []
    for text in objects:
        item = LENIENT.decode(text)
        pattern = item.get("pattern") if item.get("type") == "indicator" else None
        if isinstance(pattern, str) and len(pattern) > _LONGEST_PATTERN:
            continue
        sampled += 1
        conforming += _conforms(text)
        if not (isinstance(pattern, str) and is_stix_language(str(item.get("pattern_type") or ""))):
            continue
        expected = grammar_values(pattern)
        found = {(listing.kind, listing.value) for listing in read_pattern(pattern).listings}
        if expected is not None and expected != found:
            # Dagster shows this, so it names no value: one may be marked.
            disagreements.append(
                f"In {item.get('id')!r} (see stix_objects), only the OASIS grammar finds {len(expected - found)} of "
                f"the values, and only ioclake finds {len(found - expected)}."
            )
    return Conformance(sampled, conforming, disagreements)


def grammar_values(pattern: str) -> set[tuple[str, str]] | None:
    """Each kind and valid value that the OASIS grammar finds, or None where it refuses the pattern."""
    comparisons = grammar_comparisons(pattern)
    if comparisons is None:
        return None
    values = set()
    for path, literal in comparisons:
        if (kind := kind_at(path)) and literal.startswith("'"):
            with suppress(InvalidValue):
                values.add(read_value(kind, _unquoted(literal))[0][:2])
    return values


def grammar_comparisons(pattern: str) -> list[tuple[tuple[str, ...], str]] | None:
    """The path and literal of each non-negated `=`, `IN` and `ISSUBSET`, or None where the grammar refuses it."""
    from stix2patterns.exceptions import ParseException
    from stix2patterns.v21.pattern import Pattern

    try:
        tree = Pattern(pattern).visit(_Root())
    except (ParseException, RecursionError):
        return None
    comparisons = []
    for node in _descend(tree):
        name = type(node).__name__
        among = name in ("PropTestSetContext", "PropTestIsSubsetContext")
        if (among or (name == "PropTestEqualContext" and node.EQ())) and not node.NOT():
            tokens = _tokens(node.objectPath())
            path = tuple(_unquoted(token) for token in tokens if token not in (":", "."))
            literals = node.setLiteral().primitiveLiteral() if name == "PropTestSetContext" else [node.getChild(2)]
            comparisons += [(path, literal.getText()) for literal in literals]
    return comparisons


class _Root:
    """Hands the parse tree out, because the library's own walk overflows the stack on a long pattern."""

    def visit(self, tree: Any) -> Any:
        return tree


def _descend(tree: Any) -> Iterator[Any]:
    stack = [tree]
    while stack:
        node = stack.pop()
        yield node
        stack += [node.getChild(index) for index in reversed(range(node.getChildCount()))]


def _tokens(node: Any) -> list[str]:
    """Those of an object path, with an index such as `[*]` as one."""
    if not node.getChildCount() or type(node).__name__ == "IndexPathStepContext":
        return [node.getText()]
    return [token for child in node.getChildren() for token in _tokens(child)]


def _unquoted(token: str) -> str:
    return token[1:-1].replace("\\'", "'").replace("\\\\", "\\") if token.startswith("'") else token


def _conforms(text: str) -> bool:
    import stix2

    try:
        with warnings.catch_warnings(action="ignore"):
            stix2.parse(text, allow_custom=True)
    except Exception:  # noqa: BLE001 - only stix2 runs here, and it refuses odd input with errors of any class
        return False
    return True
