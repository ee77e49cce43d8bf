"""A record as named texts, and what a field's name adds to what its text says."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from itertools import chain, islice, pairwise

from ioclake.observables.unwrap import spellings

Field = tuple[str, str]
"""A name, dotted if it is nested and empty if there is none, and a text."""

EMPTY = ("", "-", "(empty)")


class Role(Enum):
    OTHER_HASH = auto()
    CLIENT = auto()
    FILE = auto()
    QUERY = auto()
    HOST = auto()
    URL = auto()
    PATH = auto()
    PORT = auto()
    TIME = auto()


# Each is searched for in a name as `plain_name` gives it. The first to be found decides.
_ROLES = {
    Role.OTHER_HASH: r"(imp(ort)?hash|ja3|hassh)\w*(\.\w*)?$",
    Role.CLIENT: r"(\b(src|source|client|c)\.?(ip|addr|address|host|hostname)|\bid\.?origh|\b(src|client))$",
    Role.FILE: r"(files?\.?(name|path)?|\bfname|folderpath|\bimage|attachments?\.?(name)?)$",
    Role.QUERY: r"((url|uri|request|http)\.?query|querystring|\bqs|\bargs)$",
    # Defender's RemoteUrl is a name, unless it has a scheme or a path.
    Role.HOST: r"(host|hostname|hostheader|domain|domainname|fqdn|authority|servername|queryname|remoteurl"
    r"|\b(site|sni|query|qname|rrname|question\.name))$",
    Role.URL: r"(url|uri|link|referr?er|\brequest|url\.?(original|full))$",
    Role.PATH: r"(path|stem)$",
    Role.PORT: r"(port|\bdpt|respp)$",
    Role.TIME: r"(time|timestamp|utc|date|timegenerated|created|received|\b(ts|rt|start|when))$",
}
_KEY = re.compile(
    r"""(?:(?<![^\s,;|^\[({<])([A-Za-z_][\w.-]*+)(?:=|: ?(?=")|:[ \t]++)|["']([\w.@#-]++)["'] *+: *+"""
    r"|(?<![^\t])([a-z_]{2,}+):(?!//)(?=[^\t]*+\t|/))"  # LTSV
    r"""(?:"([^"]*+)"|'([^']*+)')?"""
)
_ELEMENT = re.compile(r"""<([^\W\d][\w:.-]*+)(?: [Nn]ame=["']([^"'<>]*+)["'])?[^<>]*+>([^<]++)""")
_QUESTION = re.compile(r"[A-Z]\] +[A-Z]+ +(\S++)\s*$|(?<!\S)(\S++) (?:IN [A-Z]+|[A-Z]+ IN)\b|query\[\w+\] (\S++)")
_APACHE_REFERRER = re.compile(r'HTTP/[\d.]++" \d{3} \S++ "([^"]++)" "')
_WRAPPER = re.compile(r"(message|msg|raw|log|original)$")
_WORD = re.compile(r"\S*+")
_NAME_KEYS, _VALUE_KEYS = ("name", "key", "@name"), ("value", "#text", "text")


class Members(list[tuple[str, object]]):
    """A JSON object's members. A dict would lose a repeated key."""


@lru_cache(4096)
def plain_name(name: str) -> str:
    """The last three parts of a name, in lower case and with no punctuation but the dots between them."""
    # Elasticsearch keeps a whole event under `_source`.
    parts = name.lower().rpartition("._source.")[2].split(".")[-3:]
    return ".".join(re.sub(r"[\W_]", "", part)[-60:] for part in parts).strip(".")


@lru_cache(4096)
def role(name: str) -> Role | None:
    return next((found for found, pattern in _ROLES.items() if re.search(pattern, plain_name(name))), None)


def count_known(names: Iterable[str]) -> int:
    """How many different roles these column names have."""
    return len(set(map(role, names)) - {None})


def text_fields(line: str) -> list[Field]:
    """The line itself, and whatever in it has a name: pairs, XML elements, and members of JSON that is not whole."""
    header, start, rest = line.partition('{"')
    if rest.rstrip().endswith("}") and header[-1:] in " \t:":
        with suppress(ValueError):
            return [*text_fields(header), *chain.from_iterable(json_fields(parse_json(start + rest)))]
    # A line that starts with a URL may be nothing else, spaces and all. A tab does end it.
    fields = [("", part) for part in line.split("\t")]
    for text in spellings(line):
        fields += _pairs(text)
        fields += ((name or tag, value) for tag, name, value in _ELEMENT.findall(text))
        # The name asked for, in the logs of Windows DNS, BIND, Unbound and dnsmasq.
        fields += (("query", "".join(name)) for name in _QUESTION.findall(text))
        fields += (("referrer", referrer) for referrer in _APACHE_REFERRER.findall(text))
    return list(dict.fromkeys(fields))


def holds_line(name: str, text: str) -> bool:
    """Whether a field holds a line of another log, as collectors keep it."""
    if not name or role(name) or not ("=" in text or " " in text):
        return False
    return bool(_WRAPPER.search(plain_name(name))) or len(list(islice(_KEY.finditer(text), 2))) == 2


def _pairs(text: str) -> Iterator[Field]:
    for key, following in pairwise([*_KEY.finditer(text), None]):
        assert key is not None
        name = key[1] or key[2] or key[3]
        if (quoted := key[4] or key[5]) is not None:
            yield name, quoted
            continue
        # Nothing says whether a space or a comma ends a value that has no quotes.
        value = text[key.end() : following.start() if following else len(text)].rstrip(" \t,;|^}")
        yield name, re.split(r"[\t\r\n]" if role(name) == Role.TIME else r"[ \t\r\n]", value, maxsplit=1)[0]
        if role(name) in (Role.URL, Role.PATH) and (word := _WORD.match(text, key.end(), key.end() + 2000)):
            yield name, word[0]


def parse_json(text: str) -> object:
    """Objects come as `Members`, and numbers as they are written. Raises ValueError."""
    try:
        return json.loads(text, object_pairs_hook=Members, parse_int=str, parse_float=str, strict=False)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error


def json_fields(document: object) -> list[list[Field]]:
    """The fields at the top, then those of each object in an array."""
    groups: list[list[Field]] = [[]]
    stack: list[tuple[str, object, list[Field]]] = [("", document, groups[0])]
    while stack:
        name, value, group = stack.pop()
        if isinstance(value, Members):
            group += (("", key) for key, _ in value if "." in key or ":" in key or len(key) >= 32)
            stack += ((f"{name[-100:]}.{key}", member, group) for key, member in reversed(value))
        elif isinstance(value, list):
            for item in reversed(value):
                if isinstance(item, Members) and (pair := _as_pair(item)):
                    stack.append((name, Members([pair]), group))
                elif isinstance(item, Members):
                    groups.append([])
                    stack.append((name, item, groups[-1]))
                else:
                    stack.append((name, item, group))
        elif value is not None:
            group.append((name, str(value)))
    return groups


def _as_pair(members: Members) -> tuple[str, object] | None:
    """`{"name": "Host", "value": ...}`, as lists of headers and of Windows event data have it, is one field."""
    if len(members) == 2:
        (first, name), (second, value) = members
        if first.lower() in _NAME_KEYS and second.lower() in _VALUE_KEYS and isinstance(name, str):
            return name, value
    return None
