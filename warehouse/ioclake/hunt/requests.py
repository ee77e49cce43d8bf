"""The parts of a URL that a record keeps apart, told by their shape. join.sql tries them with listed URLs' hosts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise, product
from typing import NamedTuple

from ioclake.hunt.fields import Field, Role, plain_name, role
from ioclake.observables.canonical import canonical_url
from ioclake.observables.extract import Observable, has_scheme
from ioclake.text import valid_text

MAX_PATHS = 32
MAX_QUERIES = 8

AUTHORITY = re.compile(r"(\[[^\]]*+\]|[^\s/\\:?,;|@=\"'<>]++)(?::([0-9]++))?")
_METHODS = frozenset(["GET", "POST", "HEAD", "PUT", "DELETE", "OPTIONS", "PATCH", "PROPFIND", "CONNECT"])
_WEB = ("", "http://", "https://")
_WORDS = re.compile(r'[^\s"<>]++')
_SEPARATORS = re.compile(r"[,;|^']|\[\*\*\]")
_BRACKETED = re.compile(r"\A[\[({](/.*)[\])}]\Z")
_QUERY = re.compile(r"[\w%.\[\]-]++=\S*+")
_QUALIFIER = re.compile(r"[1-9][0-9]{0,4}|[A-Za-z]{2,6}")
_NOT_A_PORT = re.compile(
    r"src|source|client|orig|local|\b[cs]\.?port|\bspt|byte|size|len|dur|time|status|code|count|id$"
)
_URL_PARTS = re.compile(r"(\w++://)?+(\[[^\]]*+\]|[^\s/?#:@]++)(?::([0-9]++))?+([/?].*+)?", re.DOTALL)


class Origin(NamedTuple):
    host: str
    written: str
    port: str | None
    """The port that was written with the host."""


class Target(NamedTuple):
    """A path, with its query if it has one."""

    written: str
    canonical: str


class Request(NamedTuple):
    """Each of the origins may go with each of the targets."""

    origins: list[Origin]
    targets: list[Target]
    qualifiers: list[str]
    """The numbers that may be its port, and the words that may be its scheme."""


class Cells:
    """A group of fields cut into words, each under its field's name. The referrer's fields are left out."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self._fields = [field for field in fields if not is_referrer(field[0])]
        cells = [(name, word) for name, text in self._fields for word in _words(text)]
        # A line with named values is also read as a whole, in which they have lost their names.
        referred = {text for name, text in fields if is_referrer(name)}
        self._cells = [(name, word) for name, word in cells if name or word not in referred]
        self.methods = {word for _, word in cells if word in _METHODS}
        self.methods |= {text.upper() for name, text in fields if plain_name(name).endswith("method")} & _METHODS
        self.is_request = bool(self.methods) or any(role(name) in (Role.URL, Role.PATH) for name, _ in self._fields)
        sure, possible = self._find_queries()
        self._has_query = bool(sure)
        self._queries = ["?" + query.removeprefix("?") for query in dict.fromkeys(sure + possible)][:MAX_QUERIES]
        self.targets = self._targets()

    def requests(self, origins: Iterable[Origin]) -> Iterator[Request]:
        qualifiers = self._qualifiers()
        origins = set(origins)
        # `Host: a.example:8081` is on that port, even if the record also has the bare name.
        with_port = {origin.host for origin in origins if origin.port}
        origins = {origin for origin in origins if origin.port or origin.host not in with_port}
        named = [origin for origin in origins if not is_address(origin.host)]
        addresses = [origin for origin in origins if is_address(origin.host)]
        # The front page of one site is not that of the address, which it may share.
        deep = [target for target in self.targets if target.canonical != "/" or not (named and self.is_request)]
        found = [Request(named, self.targets, qualifiers), Request(addresses, deep, qualifiers)]
        if "CONNECT" not in self.methods and (self._queries or any(map(str.isdigit, qualifiers))):
            urls = dict.fromkeys(word for name, word in self._cells if role(name) == Role.URL or has_scheme(word))
            found += islice(self._completed(urls, qualifiers), MAX_PATHS)
        return (request for request in found if request.origins and request.targets)

    def _completed(self, urls: Iterable[str], qualifiers: list[str]) -> Iterator[Request]:
        """A URL may have left its port or its query to another field."""
        for url in urls:
            parts = _URL_PARTS.fullmatch(url)
            if parts and parts[4] and (parts[1] or "").lower() in _WEB and (host := canonical_url(url)[0]):
                queries = [""] if "?" in parts[4] else ["", *self._queries]
                origin = Origin(host, valid_text(parts[2]), parts[3] and parts[3].lstrip("0"))
                yield Request([origin], [_target(parts[4] + query) for query in queries], qualifiers)

    def _targets(self) -> list[Target]:
        named = [(name, text) for name, text in self._fields if role(name) in (Role.URL, Role.PATH)]
        paths = [text for _, text in named if text.startswith("/")]
        paths += ["/" + text for name, text in named if role(name) == Role.PATH and re.match(r"\w[^:\\]*$", text)]
        paths += [word for before, (_, word) in pairwise([("", ""), *self._cells]) if before[1] in _METHODS]
        paths += [text for _, text in self._fields] + [word for _, word in self._cells]
        has_root = self.is_request or (self._queries and any(name and text == "/" for name, text in self._fields))
        root = has_root and "CONNECT" not in self.methods
        paths = [path for path in dict.fromkeys(paths) if path[:1] == "/" and (root or path != "/")][:MAX_PATHS]
        # Without the query that it surely had, a request would be an exact match for the page that has none.
        queries = self._queries + ([] if self._has_query else [""])
        texts = dict.fromkeys(path if "?" in path else path + query for path, query in product(paths, queries))
        return list(map(_target, texts))

    def _find_queries(self) -> tuple[list[str], list[str]]:
        sure, possible = [], []
        for name, text in self._fields:
            shaped = bool(_QUERY.fullmatch(text))
            if (role(name) == Role.QUERY and " " not in text) or (shaped and plain_name(name).endswith("query")):
                sure.append(text)
            elif (name and shaped) or plain_name(name).endswith(("query", "params")):
                possible.append(text)
        for (name, before), (other, word) in pairwise([("", ""), *self._cells]):
            if word[0] == "?" and len(word) > 1:
                sure.append(word)
            elif before[:1] == "/" and not name and not other and word != "-":
                # In `GET /a status=200`, what follows the path is the next field.
                is_pair = any(word.startswith(f"{key}=") for key, _ in self._fields if key)
                alone = sum(bool(key) for key, _ in self._fields) <= 1
                (sure if _QUERY.fullmatch(word) and (alone or not is_pair) else possible).append(word)
            elif "&" in word and _QUERY.fullmatch(word):
                possible.append(word)
        return [query for query in sure if query != "?"], possible

    def _qualifiers(self) -> list[str]:
        others = {text for name, text in self._fields if _NOT_A_PORT.search(plain_name(name))}
        words = {word for name, word in self._cells if not name} - others
        words |= {text for name, text in self._fields if name and not _NOT_A_PORT.search(plain_name(name))}
        return [word.lower() for word in words if _QUALIFIER.fullmatch(word)]


@lru_cache(4096)
def is_referrer(name: str) -> bool:
    return bool(re.search(r"referr?er|\borigin$", plain_name(name)))


def origin_of(observable: Observable, *, with_scheme: bool) -> Origin | None:
    """The host that an observable gives with no path."""
    parts = _URL_PARTS.fullmatch(observable.observed)
    if not observable.host or (parts and (parts[4] or (parts[1] and not with_scheme))):
        return None
    if parts:
        return Origin(observable.host, valid_text(parts[2]), parts[3] and parts[3].lstrip("0"))
    written = f"[{observable.host}]" if ":" in observable.host else observable.host
    return Origin(observable.host, written, None) if observable.is_host else None


def _target(written: str) -> Target:
    return Target(valid_text(written), canonical_url("http://h.example" + written)[1].removeprefix("h.example"))


def _words(text: str) -> Iterator[str]:
    for word in _WORDS.findall(text):
        if len(pieces := _SEPARATORS.split(word)) > 1 and word[0] in "/?":
            yield word
        yield from (_BRACKETED.sub(r"\1", piece) for piece in pieces if piece)


def is_address(host: str) -> bool:
    return host[-1].isdigit() or ":" in host
