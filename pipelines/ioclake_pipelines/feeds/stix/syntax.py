"""The STIX patterning language, 2.0 and 2.1, parsed in one pass.

The OASIS parser takes half a millisecond a pattern and recurses once a term. Tests hold this one equal to it.
"""

import re
from typing import NamedTuple

from ioclake_pipelines.feeds.stix import limits


class PatternError(Exception):
    """The text is not a STIX pattern."""


class Comparison(NamedTuple):
    path: tuple[str, ...]
    """The object type, then each key or `[index]`, without quotes."""
    literals: tuple[str, ...]
    """As written, for a non-negated `=`, `IN` or `ISSUBSET`. Empty for every other test."""


class Junction(NamedTuple):
    operator: str
    """OR, or AND within an observation. ALSO is AND or FOLLOWEDBY between observations, or a narrowing qualifier."""
    operands: "list[Comparison | Junction]"


Node = Comparison | Junction

_GAP = r"(?:[ \t-\r\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]++|/\*(?s:.*?)\*/|//[^\r\n]*+)*+"
_WORD_END = r"(?![A-Za-z0-9_-])"
_KEYWORD = (
    "(?:AND|OR|NOT|FOLLOWEDBY|LIKE|MATCHES|ISSUPERSET|ISSUBSET|EXISTS|LAST|IN|START|STOP|SECONDS|true|false|WITHIN"
    f"|REPEATS|TIMES){_WORD_END}"
)
_STRING = r"'(?:[^'\\]++|\\['\\])*+'"
_INTEGER = r"(?:0|[1-9][0-9]*+)"
_NUMBER = rf"(?:[0-9]*+\.[0-9]++|{_INTEGER})"
_BASE64 = "[A-Za-z0-9+/]"
_TIMESTAMP = (
    r"t'[0-9]{4}-(?:0[1-9]|1[012])-(?:0[1-9]|[12][0-9]|3[01])"
    r"T(?:[01][0-9]|2[0-3]):[0-5][0-9]:(?:[0-5][0-9]|60)(?:\.[0-9]++)?Z'"
)
_ORDERABLE = (
    rf"(?>{_STRING}|[+-]?{_NUMBER}|{_TIMESTAMP}|h'(?:[0-9A-Fa-f]{{2}})*+'"
    rf"|b'(?!')(?:{_BASE64}{{4}})*+(?:{_BASE64}{{3}}=|{_BASE64}{{2}}==)?')"
)
_LITERAL = rf"(?>{_ORDERABLE}|(?:true|false){_WORD_END})"
_KEY = rf"(?:(?!{_KEYWORD})[A-Za-z_][A-Za-z0-9_]*+(?!-)|{_STRING})"
_INDEX = rf"\[{_GAP}(?:[+-]?{_INTEGER}|\*){_GAP}\]"
_TYPE = rf"(?!{_KEYWORD})[A-Za-z_][A-Za-z0-9_-]*+"
_PATH = rf"{_TYPE}{_GAP}:{_GAP}{_KEY}(?:{_GAP}(?:\.{_GAP}{_KEY}|{_INDEX}))*+"
_NOT = rf"NOT{_WORD_END}{_GAP}"

_COMPARISON = re.compile(
    rf"(?:(?P<path>{_PATH}){_GAP}(?P<negated>{_NOT})?"
    rf"(?:==?{_GAP}(?P<equal>{_LITERAL})"
    rf"|IN{_WORD_END}{_GAP}\({_GAP}(?P<among>{_LITERAL}(?:{_GAP},{_GAP}{_LITERAL})*+)?{_GAP}\)"
    rf"|(?:!=|<>){_GAP}{_LITERAL}|[<>]=?{_GAP}{_ORDERABLE}|(?:LIKE|MATCHES|ISSUPERSET){_GAP}{_STRING}"
    rf"|ISSUBSET{_GAP}(?P<within>{_STRING}))"
    rf"|(?:{_NOT})?EXISTS{_WORD_END}{_GAP}{_PATH}){_GAP}"
)
_QUALIFIER = re.compile(
    rf"(?:WITHIN{_WORD_END}{_GAP}\+?{_NUMBER}{_GAP}SECONDS{_WORD_END}"
    rf"|REPEATS{_WORD_END}{_GAP}\+?(?P<times>{_INTEGER}){_GAP}TIMES{_WORD_END}"
    # STIX 2.0 had plain strings here.
    rf"|(?P<window>START){_WORD_END}{_GAP}(?:{_TIMESTAMP}|{_STRING}){_GAP}"
    rf"STOP{_WORD_END}{_GAP}(?:{_TIMESTAMP}|{_STRING})){_GAP}"
)
_CONNECTIVE = re.compile(rf"(AND|OR|FOLLOWEDBY){_WORD_END}{_GAP}")
_SKIP = re.compile(_GAP)
_STEPS = re.compile(rf"{_GAP}[:.]?{_GAP}([A-Za-z0-9_-]++|{_STRING}|{_INDEX})")
_LITERALS = re.compile(rf"{_GAP},?{_GAP}({_LITERAL})")
_ESCAPE = re.compile(r"\\(['\\])")


def parse(pattern: str) -> Node:
    parser = _Parser(pattern)
    tree = parser.expression(inside=False, depth=0)
    if parser.at < len(pattern):
        raise parser.error()
    return tree


def unquote(literal: str) -> str:
    """The text of a string literal."""
    return _ESCAPE.sub(r"\1", literal[1:-1]) if "\\" in literal else literal[1:-1]


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self._pass("")

    def expression(self, *, inside: bool, depth: int) -> Node:
        """Terms with connectives between them: comparisons `inside` an observation's brackets, else observations."""
        if depth > limits.MAX_PATTERN_DEPTH:
            raise PatternError(f"its brackets are nested past the limit of {limits.MAX_PATTERN_DEPTH} levels")
        both = "AND" if inside else "ALSO"
        sequence: list[Node] = []
        alternatives: list[Node] = []
        terms: list[Node] = []
        while True:
            terms.append(self._comparison(depth) if inside else self._observation(depth))
            found = _CONNECTIVE.match(self.text, self.at)
            word = found[1] if found else None
            if word != "AND":
                alternatives.append(_join(both, terms))
                terms = []
            if word in ("FOLLOWEDBY", None):
                sequence.append(_join("OR", alternatives))
                alternatives = []
            if found is None or (inside and word == "FOLLOWEDBY"):
                return _join("ALSO", sequence)
            self.at = found.end()

    def error(self) -> PatternError:
        rest = self.text[self.at : self.at + 40]
        return PatternError(f"it cannot be read from character {self.at + 1} on, {rest!r}" if rest else "it ends early")

    def _observation(self, depth: int) -> Node:
        if self._pass("["):
            node = self._closed("]", inside=True, depth=depth)
        elif self._pass("("):
            node = self._closed(")", inside=False, depth=depth)
        else:
            raise self.error()
        narrowed = False
        while found := _QUALIFIER.match(self.text, self.at):
            self.at = found.end()
            # WITHIN asks nothing more of a single observation.
            narrowed = narrowed or bool(found["window"]) or found["times"] not in (None, "1")
        return Junction("ALSO", [node]) if narrowed else node

    def _comparison(self, depth: int) -> Node:
        if self._pass("("):
            return self._closed(")", inside=True, depth=depth)
        found = _COMPARISON.match(self.text, self.at)
        if found is None:
            raise self.error()
        self.at = found.end()
        path, negated, equal, among, within = found.groups()
        equal = equal or within
        if negated or not (equal or among):
            return Comparison((), ())
        steps = tuple([unquote(step) if step[0] == "'" else step for step in _STEPS.findall(path)])
        return Comparison(steps, (equal,) if equal else tuple(_LITERALS.findall(among)))

    def _closed(self, bracket: str, *, inside: bool, depth: int) -> Node:
        node = self.expression(inside=inside, depth=depth + 1)
        if not self._pass(bracket):
            raise self.error()
        return node

    def _pass(self, mark: str) -> bool:
        if not self.text.startswith(mark, self.at):
            return False
        self.at = _SKIP.match(self.text, self.at + len(mark)).end()  # type: ignore[union-attr]
        return True


def _join(operator: str, nodes: list[Node]) -> Node:
    if len(nodes) == 1:
        return nodes[0]
    operands: list[Node] = []
    for node in nodes:
        operands += node.operands if isinstance(node, Junction) and node.operator == operator else [node]
    return Junction(operator, operands)
