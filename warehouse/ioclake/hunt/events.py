"""What one record of a log shows. Every field is searched; a field's name only adds what its text cannot say."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from enum import Enum, auto
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from ioclake.observables.extract import Observable, has_scheme, inside_url, is_version, mentions, of_host, of_url

Field = tuple[str, str]
"""A name, dotted if it is nested, and a text."""


class Event(NamedTuple):
    observables: set[Observable]
    time: str | None = None
    client: str | None = None


class Role(Enum):
    HOST = auto()
    URL = auto()
    QUERY = auto()
    PORT = auto()
    OTHER_HASH = auto()
    TIME = auto()
    CLIENT = auto()


# In lower case, without punctuation. Where one field is wanted, the name that comes first wins.
_NAMES = {
    Role.HOST: "host hostname domain domainname fqdn site cshost httphost hostheader requesthost urlhost urldomain "
    "desthost dsthost dhost destinationhost destinationhostname servername sni query queryname qname rrname",
    Role.URL: "url uri path request urloriginal urlfull urlpath uripath uristem requestpath csuristem csuripath",
    Role.QUERY: "urlquery uriquery csuriquery querystring",
    Role.PORT: "httpport urlport csuriport idrespp destport dstport destinationport serverport",
    Role.TIME: "utctime ts timestamp datetime eventtime timegenerated time date systemtime",
    Role.CLIENT: "idorigh rxhosts clientip cip srcip sourceip client src srcaddr clientaddress sourceaddress "
    "computer computername devicename",
}
_RANKS = {name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())}
_PATTERNS = {
    Role.OTHER_HASH: re.compile(r"imp(ort)?hash|ja3|hassh"),
    Role.URL: re.compile(r"(url|uri|link|referr?er)$"),
    Role.TIME: re.compile(r"(time|timestamp|timeutc|timestamputc)$"),
}
_AUTHORITY = re.compile(r"(\[[^\]]*+\]|[^\s/\\:?,;|@=\"'<>]++)(:[0-9]++)?")
_ODD_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*+:\S")
_EMPTY = ("", "-", "(empty)")
_MAX_HOSTS = 8


class _Object(list[tuple[str, object]]):
    """A JSON object's members. A dict would lose a repeated key."""


def read_json(text: str) -> list[list[Field]]:
    """The fields of a JSON text: those at the top, then those of each object in an array. Raises ValueError."""
    try:
        document = json.loads(text, object_pairs_hook=_Object, parse_int=str, parse_float=str, strict=False)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error
    groups: list[list[Field]] = [[]]
    stack: list[tuple[str, object, list[Field]]] = [("", document, groups[0])]
    while stack:
        name, value, group = stack.pop()
        if isinstance(value, _Object):
            group += (("", key) for key, _ in value if "." in key or ":" in key or len(key) >= 32)
            stack += ((f"{name[-100:]}.{key}", member, group) for key, member in reversed(value))
        elif isinstance(value, list):
            for item in reversed(value):
                if isinstance(item, _Object):
                    groups.append([])
                stack.append((name, item, groups[-1] if isinstance(item, _Object) else group))
        elif value is not None:
            group.append((name, str(value)))
    return groups


def read_event(groups: list[list[Field]]) -> Event:
    """A host and a path make a URL only within one group of fields."""
    observables: set[Observable] = set()
    top = _client_first(groups[0])
    for group in (top, *groups[1:]):
        observables.update(_observables(group))
    # A name that the record gives as a host is no visit to that host's front page.
    hosts = {s.host for s in observables if not (s.is_host and s.url)}
    observables = {s._replace(url=None) if s.is_host and s.host in hosts else s for s in observables}
    client = _best(top, Role.CLIENT)
    return Event(observables, _time(top), client and client[1])


def count_known(names: Iterable[str]) -> int:
    """How many different roles these column names have."""
    return len({_role(name)[0] for name in names} - {None})


def _observables(fields: list[Field]) -> Iterator[Observable]:
    for name, text in fields:
        if (text := text.strip()) not in _EMPTY:
            yield from (_in_short_field if len(text) < 200 else _in_field)(_role(name)[0], text)
    yield from map(of_url, _joined_urls(fields))


def _in_field(role: Role | None, text: str) -> tuple[Observable, ...]:
    if role == Role.OTHER_HASH and text.isalnum():
        return ()
    if text[0] in "{[" and text[-1] in "]}" and '"' in text:
        with suppress(ValueError):
            return tuple(chain.from_iterable(map(_observables, read_json(text))))
    authority = _AUTHORITY.fullmatch(text)
    if role == Role.HOST and authority and not is_version(authority[1]):
        hosts = [of_host(text, host)] if (host := of_url(text).host) else []
        return (*hosts, *(s._replace(url=None, is_host=bool(s.host)) for s in _flat(mentions(text))))
    whole = []
    if has_scheme(text) or (role == Role.URL and (start := _AUTHORITY.match(text)) and not is_version(start[1])):
        whole = [of_url(text)]
    elif _ODD_SCHEME.match(text) and not (observable := of_url(text)).host:
        whole = [observable]
    if role == Role.URL and whole and whole[0].host and not re.search(r"[\s,;|]", text):
        return (*whole, *_flat(inside_url(text)))
    return (*whole, *_flat(mentions(text)))


_in_short_field = lru_cache(1 << 16)(_in_field)


def _flat(found: Iterable[list[Observable]]) -> Iterator[Observable]:
    return chain.from_iterable(found)


def _joined_urls(fields: list[Field]) -> Iterator[str]:
    """The URLs of a log that keeps host, port, path and query apart."""
    paths = [(name, text.strip()) for name, text in fields if _role(name)[0] == Role.URL and text.lstrip()[:1] == "/"]
    if not paths:
        return
    filled = [(name, text.strip()) for name, text in fields if text.strip() not in _EMPTY]
    hosts = [field for field in filled if _role(field[0])[0] == Role.HOST]
    # With no Host header, Zeek has only the server's address.
    hosts = hosts[:_MAX_HOSTS] or [(name, text) for name, text in filled if name.endswith("id.resp_h")][:1]
    port, query = _best(filled, Role.PORT), _best(filled, Role.QUERY)
    for name, path in paths:
        if query and "?" not in path:
            path += "?" + query[1].removeprefix("?")
        parent = name.rpartition(".")[0]
        for _, host in [field for field in hosts if field[0].rpartition(".")[0] == parent] or hosts:
            authority = _AUTHORITY.fullmatch(f"[{host}]" if host.count(":") > 1 and host[0] != "[" else host)
            if authority and not is_version(authority[1]):
                other_port = port and port[1].isdigit() and port[1] not in ("80", "443") and not authority[2]
                yield authority[0] + (f":{port[1]}" if port and other_port else "") + path


def _client_first(fields: list[Field]) -> list[Field]:
    """Some events name the sender of a file or a packet first, and that may be the server."""
    record = {name.lstrip("."): text for name, text in fields}
    swaps = {}
    if record.get("is_orig") in ("T", "True") and "tx_hosts" in record:
        swaps = {"rx_hosts": "tx_hosts"}
    elif "event_type" in record and "src_port" in record and "dest_port" in record:
        source, destination = (record[name].zfill(5) for name in ("src_port", "dest_port"))
        from_server = record["event_type"] in ("fileinfo", "alert") and source < destination
        if record.get("direction", "to_client" if from_server else "") == "to_client":
            swaps = {"src_ip": "dest_ip", "src_port": "dest_port"}
    swaps |= {other: name for name, other in swaps.items()}
    return [(swaps.get(name.lstrip("."), name), text) for name, text in fields] if swaps else fields


@lru_cache(4096)
def _role(name: str) -> tuple[Role | None, int]:
    parts = [re.sub(r"[\W_]", "", part) for part in name.lower().split(".")[-2:]]
    if _PATTERNS[Role.OTHER_HASH].search("".join(parts)):
        return Role.OTHER_HASH, 0
    known = _RANKS.get("".join(parts)) or _RANKS.get(parts[-1])
    return known or (next((role for role, pattern in _PATTERNS.items() if pattern.search(parts[-1])), None), 100)


def _best(fields: list[Field], role: Role) -> Field | None:
    filled = ((name, text.strip()) for name, text in fields if _role(name)[0] == role and text.strip() not in _EMPTY)
    return min(filled, key=lambda field: _role(field[0])[1], default=None)


def _time(fields: list[Field]) -> str | None:
    """ISO 8601, in UTC if the zone is known. A spelling that has several readings stays as it is."""
    best = _best(fields, Role.TIME)
    if best is None:
        return None
    name, text = best
    if re.fullmatch(r"\d\d?:\d\d[\d:.+ APMZ-]*", text) and (
        day := [t for n, t in fields if n.strip(". ").lower() == "date"]
    ):
        text = f"{day[0]} {text}"
    if epoch := re.fullmatch(r"([0-9]{10})\.?([0-9]*)", text):
        moment = datetime.fromtimestamp(int(epoch[1]), UTC).replace(microsecond=int(epoch[2].ljust(6, "0")[:6]))
        return moment.isoformat()
    with suppress(ValueError, OverflowError):
        if re.match(r"\d{4}-\d\d-\d\d[T ]", text):
            moment = datetime.fromisoformat(text)
            if moment.tzinfo:
                return moment.astimezone(UTC).isoformat()
            return moment.replace(tzinfo=UTC if "utc" in name.lower() else None).isoformat()
    return text
