"""What a pattern lists."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ioclake.observables.kinds import HASH_LENGTHS, InvalidValue
from ioclake_pipelines.feeds.stix import limits
from ioclake_pipelines.feeds.stix.paths import is_url_part, kind_at, states_type
from ioclake_pipelines.feeds.stix.repairs import parse_repaired, read_value
from ioclake_pipelines.feeds.stix.syntax import Comparison, Junction, Node, PatternError, parse, unquote

BEST_HASH_FIRST = ("sha256", "sha1", "md5")

_UNTRACKED = "untracked: the pattern has no = or IN on a file hash, URL, domain, address or range"


class Term(NamedTuple):
    """A literal that a pattern compares with something that ioclake tracks."""

    kind: str
    literal: str
    conditional: bool
    of_one_file: bool
    """The pattern names one file by several hashes, and this is one of them."""


class Listing(NamedTuple):
    kind: str
    value: str
    host: str | None
    canonical_url: str | None
    repaired: bool
    conditional: bool
    file_hash: str | None


class Found(NamedTuple):
    listings: list[Listing]
    rejects: list[tuple[str, str]]
    """Reason and original text."""


def read_pattern(pattern: str) -> Found:
    if len(pattern) > limits.MAX_PATTERN_CHARACTERS:
        reason = f"invalid: the pattern is longer than the limit of {limits.MAX_PATTERN_CHARACTERS:,} characters"
        return Found([], [(reason, pattern)])
    try:
        tree, repaired = parse(pattern), False
    except PatternError as error:
        second_try = parse_repaired(pattern)
        if second_try is None:
            return Found([], [(f"invalid: not a STIX pattern: {error}", pattern)])
        tree, repaired = second_try, True
    terms = terms_of(tree)
    return resolve(terms, pattern, repaired=repaired) if terms else Found([], [(_UNTRACKED, pattern)])


def terms_of(tree: Node) -> list[Term]:
    terms = list(_walk(tree, conditional=False, of_one_file=False))
    hashes = [term for term in terms if term.kind in HASH_LENGTHS]
    if len(hashes) > 1 and not (all(term.of_one_file for term in hashes) and _differ_in_kind(hashes)):
        return [term._replace(of_one_file=False) for term in terms]
    return terms


def resolve(terms: Sequence[Term], original: str, *, repaired: bool) -> Found:
    """The terms' values, each once, and a reject for each that is not a value of its kind."""
    listings: dict[tuple[str, str], Listing] = {}
    rejects = []
    for kind, literal, conditional, _ in terms:
        try:
            if not literal.startswith("'"):
                raise InvalidValue(f"not a {kind} value: it is not a string")
            value, has_port = read_value(kind, unquote(literal))
        except InvalidValue as error:
            # The whole pattern in each of its rejects would take space as the square of its length.
            rejects.append((f"invalid: {error}", original if len(terms) == 1 else literal))
            continue
        listing = Listing(*value[:4], repaired or value.repaired, conditional or has_port, None)
        earlier = listings.setdefault((value.kind, value.value), listing)
        if earlier.conditional and not listing.conditional:
            listings[value.kind, value.value] = listing
    found = list(listings.values())
    return Found(_linked(found) if any(term.of_one_file for term in terms) else found, rejects)


def _walk(node: Node, *, conditional: bool, of_one_file: bool) -> Iterator[Term]:
    if isinstance(node, Comparison):
        if kind := kind_at(node.path):
            for literal in node.literals:
                yield Term(kind, literal, conditional, of_one_file and kind in HASH_LENGTHS)
        return
    hashes = [
        (kind, operand.path[:-2])
        for operand in node.operands
        if isinstance(operand, Comparison) and (kind := kind_at(operand.path)) in HASH_LENGTHS and kind
        for _ in operand.literals
    ]
    one_file = node.operator != "ALSO" and _name_one_file(hashes)
    conditional = conditional or _needs_more(node)
    for operand in node.operands:
        yield from _walk(operand, conditional=conditional, of_one_file=one_file)


def _name_one_file(hashes: Sequence[tuple[str, tuple[str, ...]]]) -> bool:
    """Each is a kind, and the path of the file. An archive is not what it contains, and `[*]` is any of several."""
    if len(hashes) < 2:
        return False
    kinds, (file, *others) = {kind for kind, _ in hashes}, {path for _, path in hashes}
    return len(kinds) == len(hashes) and not others and not any("*" in step for step in file)


def _needs_more(node: Junction) -> bool:
    if node.operator != "AND":
        return node.operator == "ALSO"
    asked = [each for each in node.operands if not (isinstance(each, Comparison) and states_type(each.path))]
    return len(asked) > 1 and not _only_describe_url(asked)


def _only_describe_url(operands: Sequence[Node]) -> bool:
    """MISP writes a URL's domain, path, port and other parts beside it, and the URL has said all that already."""
    paths = [each.path if isinstance(each, Comparison) else () for each in operands]
    return paths.count(("url", "value")) == 1 and all(path == ("url", "value") or is_url_part(path) for path in paths)


def _differ_in_kind(hashes: Sequence[Term]) -> bool:
    return len({term.kind for term in hashes}) == len(hashes)


def best_hash(kinds: Iterable[str]) -> str | None:
    present = set(kinds)
    return next((kind for kind in BEST_HASH_FIRST if kind in present), None)


def _linked(listings: list[Listing]) -> list[Listing]:
    hashes = {listing.kind: listing.value for listing in listings if listing.kind in HASH_LENGTHS}
    best = best_hash(hashes)
    return [
        listing._replace(file_hash=hashes[best]) if best and listing.kind in hashes.keys() - {best} else listing
        for listing in listings
    ]
